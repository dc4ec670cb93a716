"""The files that a job's ad names."""

from condortop.core.queries.query import FileQuery

EVENT_LOG = FileQuery(what="a job's event log")
ERROR_FILE = FileQuery(what="a job's error file")
OUTPUT_FILE = FileQuery(what="a job's output file")
DAGMAN_LOG = FileQuery(what="DAGMan's log", counts_jobs=True)
DAG_INPUT = FileQuery(what="a DAG's input file")

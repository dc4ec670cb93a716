"""What the schedd knows of DAGs that still run. Only their owners can read DAGMan's logs."""

from __future__ import annotations

from typing import NamedTuple

from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import cells_of, number_in

_MOST = 10_000


class NodeJob(NamedTuple):
    id: str
    dag: str
    """The cluster of its DAGMan job."""
    exit_code: str
    ended: str
    node: str
    """A number that stands for the name."""

    @property
    def cluster(self) -> int:
        return int(number_in(self.id.partition(".")[0]) or 0)


RUNNING_DAGS = Query(
    what="the DAGs that run",
    command=(
        *("condor_q", "-allusers", "-constraint", "JobUniverse == 7 && JobStatus == 2 && DAG_NodesTotal > 0"),
        *("-af:t", "ClusterId", "DAG_NodesFailed + DAG_NodesPostrun == 0 ? DAG_AdUpdateTime : 0"),
    ),
    parse=lambda output: {int(dag): number_in(time) or 0 for dag, time in cells_of(output, 2) if dag.isdecimal()},
    pace=2 * PACE,
)
"""By cluster, when DAGMan last reported, if it then had no failed node and no POST script to wait for. Else 0."""


def _with_nodes_numbered(output: str) -> str:
    """An anonymized bundle would make all names alike."""
    numbers: dict[str, int] = {}
    rows = (line.rpartition("\t") for line in output.splitlines())
    return "".join(f"{others}\t{numbers.setdefault(node, len(numbers))}\n" for others, _, node in rows)


NODE_JOBS = Query(
    what="the jobs of DAGs that run",
    command=(
        *("condor_history", "-scanlimit", str(_MOST), "-af:t", 'strcat(ClusterId, ".", ProcId)', "DAGManJobId"),
        *("JobStatus == 4 && !ExitBySignal ? ExitCode : undefined", "EnteredCurrentStatus", "DAGNodeName"),
    ),
    tidy=_with_nodes_numbered,
    parse=lambda output: [NodeJob(*cells) for cells in cells_of(output, 5)],
    seconds=6,
    pace=2 * PACE,
)

"""Where a DAG's files lie on its access point, by its DAGMan job's ad and by the lines that name them."""

from __future__ import annotations

import posixpath

from condortop.core.correlate.job import Job
from condortop.core.evidence.dag_file import file_named_by
from condortop.core.evidence.span import all_of
from condortop.parsers.logs.dag_file import SUBMIT_FILE
from condortop.parsers.record import Record
from condortop.parsers.tools.dagman_arguments import DagOptions
from condortop.parsers.tools.job_ad import SCHEDULER_UNIVERSE


def is_dagman(job: Job) -> bool:
    program = posixpath.basename(job.ad.text("Cmd"))
    return job.ad.number("JobUniverse") == SCHEDULER_UNIVERSE and "dagman" in program


def options_of(job: Job, outermost: Job | None = None) -> DagOptions:
    """A sub-DAG's ad may have been read without its arguments. It inherits the options that move its files."""
    own = DagOptions.in_ad(job.ad)
    return own if own.given or not outermost else DagOptions.in_ad(outermost.ad)


def input_file(job: Job) -> str:
    """As it was given to condor_submit_dag, which names all of a DAG's files after it."""
    if job.ad.text("Err").endswith(".lib.err"):
        return job.ad.text("Err").removesuffix(".lib.err")
    return job.ad.text("UserLog").removesuffix(".dagman.log")


def log_path(job: Job, outermost: Job | None = None) -> str:
    stem = input_file(job)
    if folder := options_of(job, outermost).outfile_dir:
        stem = posixpath.join(folder, posixpath.basename(stem))
    return posixpath.normpath(posixpath.join(job.ad.text("Iwd"), f"{stem}.dagman.out"))


def inputs_named_in_log(records: list[Record], folder: str, options: DagOptions) -> list[tuple[str, str]]:
    """For each input, rescue or submit file, the folder in which it is read, and its path. DAGMan runs in `folder`."""
    paths = [file_named_by(record, folder)[1] for record in records if record.is_a("dag-input", "rescue-used")]
    paths += [file_named_by(record, folder)[1] + SUBMIT_FILE for record in all_of(records, "dag-input")[:1]]
    return [(posixpath.dirname(path) if options.use_dag_dir else folder, path) for path in paths]


def parts_named_in_input(records: list[Record], folder: str) -> list[tuple[str, str]]:
    """The same for the files that an input file splices or includes. DAGMan reads that one in `folder`."""
    return [file_named_by(record, folder) for record in records if record.is_a("dag-part")]

"""The command that resumes a DAG from its rescue file, with the options that it was submitted with."""

from __future__ import annotations

import re

from condortop.core.correlate.dags import Dag
from condortop.core.diagnose.command import Command

_DEFAULT_BATCH_NAME = re.compile(r"\+\d{1,12}$")
"""The outermost DAG's file, and its cluster."""


def how_to_resume(dag: Dag) -> str:
    """Empty if there is no rescue file, or the DAG's own file is not known."""
    files = dag.run.files or dag.options.files
    rescue = _rescue_file(dag)
    if not files and dag.run.rescue_written:  # an excerpt
        files = [rescue.rpartition(".rescue")[0]] if "_multi.rescue" not in rescue else []
    if not rescue or not all(files) or not files:
        return ""
    files = [f"./{path}" if path.startswith("-") else path for path in files]
    command = Command("condor_submit_dag", *dag.options.to_resume(), *_options_in_log(dag), *files)
    where = f" in {dag.folder}" if dag.folder else ""
    # ENV SET and SET_JOB_ATTR in the DAG's file leave the same traces as these options.
    untold = ["-insert_env"] if dag.options.values("-insert_env") else []
    untold += ["-append or -insert_sub_file"] if dag.may_have_appended_lines else []
    again = f" If you gave it {', '.join(untold)}, give that again." if untold else ""
    return f"To go on from {rescue}, run {command}{where}.{again}"


def _rescue_file(dag: Dag) -> str:
    if dag.run.rescue_written:
        return dag.run.rescue_written.get("name")
    return "its rescue file" if not dag.has_log and dag.run.failed else ""


def _options_in_log(dag: Dag) -> list[str]:
    """condor_submit_dag does not hand these to DAGMan as arguments."""
    run, options = dag.run, []
    if run.config_file and dag.has_config_command is False:
        options += ["-config", run.config_file]
    if run.batch_name and not _DEFAULT_BATCH_NAME.search(run.batch_name):
        options += ["-batch-name", run.batch_name]
    return options

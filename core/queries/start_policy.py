"""The expression by which a schedd starts the jobs that run beside it, and the jobs that it holds back."""

from __future__ import annotations

from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.config_dump import one_a_line, parse_knobs

SCHEDD_KNOB = Query(
    what="the schedd's configuration", command=("condor_config_val", "-schedd"), parse=str.strip, pace=10 * PACE
)
"""As the running schedd has it, which may differ from the files."""

JOB_IDS_WHERE = Query(
    what="which jobs the schedd's policy holds back",
    command=("condor_q", "-allusers", "-limit", "1000", "-af", 'strcat(ClusterId, ".", ProcId)', "-constraint"),
    parse=lambda output: frozenset(output.split()),
    daemon="schedd",
    pace=PACE,
    most=1000,
)

RUNNING_OWNERS = Query(
    what="how many jobs run beside the schedd",
    command=("condor_q", "-allusers", "-limit", "5000", "-af", "Owner", "-constraint"),
    parse=str.split,
    daemon="schedd",
    pace=PACE,
    most=5000,
)
"""One name for each job."""

SYSTEM_POLICIES = Query(
    what="the schedd's periodic policies",
    command=("condor_config_val", "-schedd", "-expand", "-dump", "SYSTEM_PERIODIC_"),
    tidy=one_a_line,
    parse=parse_knobs,
    pace=10 * PACE,
)

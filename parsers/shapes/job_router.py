"""JobRouterLog (src/condor_job_router/JobRouter.cpp and submit_job.cpp)."""

from condortop.parsers.shapes.shape import Shape, error

_IDS = r"\(src=<job>(?:,dest=(?P<copy>\d{1,12}\.\d{1,9}))?(?:,route=(?P<route>[^)\n]{1,200}))?\):"

SHAPES = [
    Shape(
        "copy-removed",
        rf"JobRouter {_IDS} dest job was removed",
        "JobRouter (src=12.0,dest=13.0,route=Local): dest job was removed! ",
    ),
    Shape("routed", rf"JobRouter {_IDS}", "JobRouter (src=12.0,dest=13.0,route=Local): finalized job"),
    error(
        "route-failed",
        rf"JobRouter failure {_IDS} <reason>",
        "JobRouter failure (src=12.0,route=Local): failed to submit job",
    ),
    Shape("no-route", r"JobRouter: no route found for src=<job>", "JobRouter: no route found for src=12.0"),
    # Why a copy could not be made. It names no job, and comes just before the failure that does.
    error(
        "route-reason",
        r"Failed to commit job submission : (?:SCHEDD:\d{1,9}:)?<reason>",
        "Failed to commit job submission : SCHEDD:2:Routed jobs may ask for at most 32 cores",
    ),
    error(
        "route-reason",
        r"(?P<reason>(?:Unable to connect to schedd:|Failed to create a new (?:cluster|proc) |Failed to spool job).*)",
        "Failed to create a new cluster (-2)",
    ),
    error(
        "route-reason",
        r"JobRouter failure (?:\(route=[^)\n]{1,200}\)|in pre-route transform \S{1,200}): <reason>",
        "JobRouter failure (route=Local): failed to evaluate EVALSET.",
    ),
    Shape(
        "route-table",
        r"JobRouter: Checking for candidate jobs",
        "JobRouter: Checking for candidate jobs. routing table is:",
        "routine",
    ),
    Shape("routes-listed", r"Routes will be matched in <reason>", "Routes will be matched in this order: Local Slurm"),
    error(
        "no-routes",
        r"JobRouter WARNING: (?P<reason>.{1,300}?job routing will not take place)",
        "JobRouter WARNING: JOB_ROUTER_ROUTE_NAMES is not defined, so job routing will not take place. ",
    ),
    error(
        "old-routes",
        r"JobRouter WARNING: (?P<reason>.{1,300}?(?:will be ignored because|are no longer supported).*)",
        "JobRouter WARNING: JOB_ROUTER_ENTRIES are no longer supported. New configuration",
    ),
    error(
        "bad-route",
        r"JobRouter CONFIGURATION ERROR: <reason>",
        "JobRouter CONFIGURATION ERROR: Missing GridResource in job route.",
    ),
    error(
        "bad-route",
        r"(?:JobRouter: )?(?P<reason>route \S{1,200} (?:is not valid|from JOB_ROUTER_ROUTE_NAMES not found).*)",
        "route 'Slurm' from JOB_ROUTER_ROUTE_NAMES not found in the routing table",
    ),
    error(
        "bad-route",
        r"(?P<reason>JOB_ROUTER_ROUTE_\S{1,200} definition is empty)",
        "JOB_ROUTER_ROUTE_Slurm definition is empty, ignoring.",
    ),
]

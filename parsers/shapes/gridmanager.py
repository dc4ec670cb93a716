"""GridmanagerLog (src/condor_gridmanager/). The header has the job's id, where a line is about one."""

from condortop.parsers.shapes.shape import Shape, error

SHAPES = [
    Shape("", r"doEvaluateState called", "doEvaluateState called: gmState GM_SUBMITTED, remoteState 2", "routine"),
    Shape("", r"resource \S+ is still (?:up|down)", "resource ce1.example.org is still up", "routine"),
    Shape("grid-found", r"Found job <job> ---", "Found job 12.0 --- inserting"),
    Shape("resource-up", r"resource (?P<resource>\S+) is now up", "resource ce1.example.org is now up"),
    error("resource-down", r"resource (?P<resource>\S+) is now down", "resource ce1.example.org is now down"),
    error(
        "grid-failed",
        r"(?P<command>(?:condor|blah)_\w+)\(\) failed(?: \(will retry\))?: <reason>",
        "condor_job_submit() failed: Error connecting to schedd ce1.example.org: AUTHENTICATE:1003:Failed",
    ),
    error("grid-failed", r"(?P<reason>Error (?:starting|initializing) GAHP)", "Error starting GAHP"),
]

# The gridmanager's and the blahp's own wordings of why a job is held. They come with the code 0.
REASONS = [
    error(
        "grid-refused",
        r"Error connecting to schedd (?P<schedd>[^\s:]{1,255}): <reason>",
        "Error connecting to schedd ce1.example.org: AUTHENTICATE:1003:Failed to authenticate with any method",
    ),
    error(
        "batch-refused",
        r"submission command failed \(exit code = -?\d{1,9}\)(?:.{0,2000}?\(stderr:<reason>\))?",
        "submission command failed (exit code = 1) (stdout:) (stderr:sbatch: error: invalid partition specified: a-) ",
    ),
    error(
        "grid-lost",
        r"Job disappeared from remote schedd|Job removed from batch queue manually",
        "Job disappeared from remote schedd",
    ),
]

"""The reasons that HTCondor words itself, as holds, evictions and fatal errors carry them.

Each is matched from its first word, so a file's name or a site's own text further on cannot pass for one. The field
`reason` is the part that tells, where that is not the whole.
"""

from condortop.parsers.shapes import gridmanager
from condortop.parsers.shapes.shape import Shape, error

# Also logged as they are by the starter (src/condor_starter.V6.1/).
OF_THE_STARTER = [
    error(
        "over-memory",
        r"(?P<reason>Docker job has gone over memory limit of \d+ \w+)",
        "Docker job has gone over memory limit of 128 Mb, going on hold",
    ),
    error(
        "container-failed",
        r"(?P<reason>(?:Cannot pull image|Error running docker job|Cannot start container)(?s:.*?))"
        r"(?:, going on hold|\Z)",
        "Cannot pull image fit:v9 Error response from daemon: manifest unknown",
    ),
    error(
        "container-failed",
        r"DockerProc::StartJob\(\): (?P<reason>Image Architecture .*)",
        "DockerProc::StartJob(): Image Architecture arm64 not compatible with this machine.",
    ),
    error("container-failed", r"Singularity test failed:\s*<reason>", "Singularity test failed:FATAL: no image"),
    error(
        "stream-failed",
        r"Failed to open (?:.* as standard \w+|standard \w+ file|std\w+ for docker)",
        "Failed to open 'out' as standard output: Permission denied (errno 13)",
    ),
]

_HOOK = r"\w{0,64}PREPARE_JOB\w{0,64} \([^)]*\)"

SHAPES = [
    *gridmanager.REASONS,
    *OF_THE_STARTER,
    Shape("", rf"{_HOOK} succeeded", "PREPARE_JOB (prepare) succeeded (reported status 000): Using an image"),
    error("hook-failed", rf"{_HOOK} failed", "PREPARE_JOB (prepare) failed (reported status 001): no cvmfs"),
    error("hook-failed", r"failed to execute \w*PREPARE_JOB", "failed to execute PREPARE_JOB (/opt/prepare)"),
    error("hook-failed", r"(?:Submit-side job|Shadow prepare) hook", "Submit-side job hook execution timed out"),
    error(
        "over-memory",
        r"Job (?:has gone over (?:cgroup )?memory limit|has encountered an out-of-memory|was OOM killed)",
        "Job has gone over cgroup memory limit of 128 megabytes.",
    ),
    error("over-memory", r"memory usage exceeded request_memory", "memory usage exceeded request_memory"),
    error("host-out-of-memory", r"Worker node is out of memory", "Worker node is out of memory"),
    error("disk-full", r"Underlying thin pool is out of space", "Underlying thin pool is out of space"),
    error(
        "container-failed",
        r"Apptainer runtime failed|Unable to Launch Container|Cannot inspect exited container|Unable to find image"
        r"|Error response from daemon|An internal error prevented HTCondor from starting the docker",
        "Apptainer runtime failed to start",
    ),
    error(
        "wrapper-failed",
        r"The job wrapper failed to execute the job: <reason>",
        "The job wrapper failed to execute the job: software area is not mounted",
    ),
    error(
        "exec-failed",
        r"Failed to execute '(?P<program>[^']*)'(?: with arguments (?s:.*?))?: (?P<reason>[^:]*(?:\(errno=.*)?)\Z",
        "Failed to execute '/home/alice/run.sh' with arguments 1 2: (errno=13: 'Permission denied')",
    ),
    error(
        "exec-failed",
        r"Create_Process\((?P<program>[^,)]*)(?=[,)])(?s:.*?)\) failed:?\s*<reason>",
        "Create_Process(run.sh,1, ...) failed",
    ),
    error(
        "exec-failed",
        r"Starter configured to use PID NAMESPACES, but exec",
        "Starter configured to use PID NAMESPACES, but execing the job failed",
    ),
    error("stream-failed", r"unable to establish standard", "unable to establish standard output stream"),
    error("script-failed", r"(?:Pre|Post) script failed", "Pre script failed."),
    error(
        "setup-failed",
        r"Starter failed to initialize|(?:Failed to|Can't) create (?:LV for |encrypted )?scratch dir",
        "Failed to create scratch dir",
    ),
    error(
        "account-failed",
        r"(?:Cannot|Could not) (?:install primary|initialize user[_ ]priv|locate valid credential)",
        "Cannot install primary group staff from supplemental groups.",
    ),
    error(
        "credential-failed",
        r"Job credentials are not available|Proxy about to expire",
        "Job credentials are not available",
    ),
    error("user-log-failed", r"Failed to initialize user log", "Failed to initialize user log to /home/alice/job.log"),
    error("checkpoint-failed", r"Starter failed to upload checkpoint", "Starter failed to upload checkpoint"),
    error("transfer-stalled", r"Input File transfer stalled", "Input File transfer stalled for 20 seconds"),
    error(
        "transfer-error",
        r"Transfer (?:in|out)put files failure|(?:SHADOW|STARTER) at \S+ (?:failed|- )|FILETRANSFER:|FileTransfer:"
        r"|Failed to transfer files|\|?Error: file transfer plugin|Could not initiate file transfer"
        r"|Common file transfer failed|Failed to map files",
        "Transfer input files failure at access point ap1. Details: reading from file a: (errno 2) No such file",
    ),
    error("starter-lost", r"Can no longer (?:talk to|communicate with)", "Can no longer talk to condor_starter"),
]

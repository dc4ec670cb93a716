"""Messages of the starter (src/condor_starter.V6.1/), 6.4 to 25."""

from condortop.parsers.shapes import starter_errors, transfer
from condortop.parsers.shapes.shape import Shape

SHAPES = [
    Shape("shadow-address", r"Communicating with shadow <address>", "Communicating with shadow <192.0.2.1:9618>"),
    Shape("submit-host", r'Submitting machine is "(?P<host>[^"]+)"', 'Submitting machine is "ap.example.org"'),
    Shape("job-id", r"Job <job> set to execute", "Job 12.0 set to execute immediately"),
    Shape(
        "job-id",
        r"Starting a (?P<universe>\w+) universe job with ID: <job>",
        "Starting a VANILLA universe job with ID: 12.0",
    ),
    Shape("account", r"Running job (?:\w+ )*?as user (?P<user>\S+)", "Running job as user nobody"),
    # The number is of bytes, whatever the line says.
    Shape(
        "memory-rlimit",
        r"Setting job's virtual memory rlimit to (?P<count>\d{1,18}) ",
        "Setting job's virtual memory rlimit to 104857600 megabytes",
    ),
    Shape("exec", r"About to exec <reason>", "About to exec /var/lib/condor/execute/dir_77/run.sh"),
    Shape("exec", r"Using wrapper \S+ to exec <reason>", "Using wrapper /usr/libexec/wrapper to exec run.sh"),
    Shape("docker-create", r"Attempting to run: .*?docker create <reason>", "Attempting to run: docker create fit:v9"),
    Shape("spawned", r"Create_Process succeeded, pid=<pid>", "Create_Process succeeded, pid=81"),
    Shape(
        "reaped", r"Process exited, pid=<pid>, (?:status=<code>|signal=<signal>)", "Process exited, pid=81, status=0"
    ),
    Shape("reaped", r"Job exited, pid=<pid>, (?:status=<code>|signal=<signal>)", "Job exited, pid=81, signal=9"),
    Shape("killing", r"Shutdown(?:Graceful|Fast) all jobs", "ShutdownGraceful all jobs."),
    Shape(
        "vacate",
        r"Got vacate code=(?P<hold>\d{1,9}) subcode=(?P<subcode>-?\d{1,12}) reason=<reason>",
        "Got vacate code=1011 subcode=0 reason=PREEMPT expression evaluated to True",
    ),
    Shape("deferred", r"Job \S+ deferred for (?P<seconds>\d{1,12}) seconds", "Job 12.0 deferred for 7200 seconds"),
    Shape("suspended", r"Suspending all jobs", "Suspending all jobs."),
    Shape("resumed", r"Continuing all jobs", "Continuing all jobs."),
    Shape("holding", r"Hold all jobs", "Hold all jobs"),
    Shape("removing", r"Remove all jobs", "Remove all jobs"),
    Shape("shadow-back", r"Accepted request to reconnect", "Accepted request to reconnect from <192.0.2.1:1>"),
    # At D_FULLDEBUG, a starter's first line and its last.
    Shape("before-banner", r"Reading condor configuration", "Reading condor configuration from '/etc/condor_config'"),
    Shape("after-exit", r"Deleting the StarterHookMgr", "Deleting the StarterHookMgr"),
    Shape("dir-skipped", r"Skipping dir (?P<name>.+)", "Skipping dir results"),
    Shape("finished", r"All jobs have exited", "All jobs have exited... starter exiting"),
    Shape("finished", r"Last process exited", "Last process exited, now Starter is exiting"),
    Shape("checkpoint-stop", r"This checkpointed job should NOT restart", "This checkpointed job should NOT restart."),
    *starter_errors.SHAPES,
    *transfer.SHAPES,
]

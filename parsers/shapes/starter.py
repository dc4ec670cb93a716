"""Messages of the starter (src/condor_starter.V6.1/), 6.4 to 25."""

from condortop.parsers.shapes.shadow import TRANSFER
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
    Shape(
        "skipped",
        r"Skipping execution of Job <job>",
        "Skipping execution of Job 12.0 because of setup failure.",
        "error",
    ),
    Shape("account", r"Running job (?:\w+ )*?as user (?P<user>\S+)", "Running job as user nobody"),
    Shape("exec", r"About to exec <reason>", "About to exec /var/lib/condor/execute/dir_77/run.sh"),
    Shape("exec", r"Using wrapper \S+ to exec <reason>", "Using wrapper /usr/libexec/wrapper to exec run.sh"),
    Shape("spawned", r"Create_Process succeeded, pid=<pid>", "Create_Process succeeded, pid=81"),
    Shape(
        "exec-failed",
        r"Create_Process\((?P<program>[^,)]*)(?s:.*?)\) failed:?\s*<reason>",
        "Create_Process(run.sh,1, ...) failed: (errno=8: 'Exec format error')",
        "error",
    ),
    Shape("start-failed", r"Failed to start (?:main )?job", "Failed to start main job, exiting.", "error"),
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
    Shape("suspended", r"Suspending all jobs", "Suspending all jobs."),
    Shape("resumed", r"Continuing all jobs", "Continuing all jobs."),
    Shape("holding", r"Hold all jobs", "Hold all jobs"),
    Shape(
        "over-memory",
        r"Job was held due to OOM event: <reason>",
        "Job was held due to OOM event: Job has gone over memory limit",
        "error",
    ),
    Shape(
        "host-out-of-memory",
        r"Evicting job because system is out of memory",
        "Evicting job because system is out of memory, even",
        "error",
    ),
    Shape(
        "transfer-error",
        r"Failed to transfer files: <reason>",
        "Failed to transfer files: SHADOW at 192.0.2.1 failed",
        "error",
    ),
    Shape(
        "output-stuck",
        r"JIC::\w+\(\) failed, waiting for job lease",
        "JIC::transferOutput() failed, waiting for job lease to expire",
        "error",
    ),
    Shape(
        "shadow-lost",
        r"Lost connection to shadow",
        "Lost connection to shadow, waiting 2400 secs for reconnect",
        "error",
    ),
    Shape("shadow-back", r"Accepted request to reconnect", "Accepted request to reconnect from <192.0.2.1:1>"),
    Shape(
        "lease-over",
        r"No reconnect from shadow for <count> seconds",
        "No reconnect from shadow for 60 seconds, aborting job execution!",
        "error",
    ),
    Shape(
        "account-failed",
        r"Account (?P<user>\S+) creation failed",
        "Account condor-reuse-vm1 creation failed! (err=2245)",
        "error",
    ),
    Shape(
        "account-failed",
        r"LogonUser\((?P<user>[^,)]+).* failed",
        "LogonUser(condor-reuse-vm1, ... ) failed with status 1326",
        "error",
    ),
    Shape(
        "container-failed",
        r"DockerAPI::(?!detect|version)\w+\(.*\) failed",
        "DockerAPI::createContainer( a, b, ... ) failed with return value -1",
        "error",
    ),
    Shape(
        "container-failed",
        r"Failed to launch Docker universe job",
        "Failed to launch Docker universe job (x).",
        "error",
    ),
    Shape(
        "container-failed",
        r"Singularity (?:test failed|enabled but setup failed)",
        "Singularity test failed:FATAL: no image",
        "error",
    ),
    Shape(
        "container-failed",
        r"Error running (?:docker|singularity test) job",
        "Error running docker job: no such image",
        "error",
    ),
    Shape(
        "account-failed",
        r"ERROR: (?:Could not (?:initialize user|locate valid credential)|Failed to determine what user|Uid for)",
        "ERROR: Could not initialize user_priv as nobody",
        "error",
    ),
    Shape("account-failed", r"update_psid\(\) failed", "update_psid() failed after account creation!", "error"),
    Shape(
        "exec-failed",
        r"Failed to open (?:.* as standard \w+|standard \w+ file)",
        "Failed to open 'out' as standard output: Permission denied (errno 13)",
        "error",
    ),
    Shape(
        "exec-failed",
        r"Cannot (?:find/execute USER_JOB_WRAPPER|execute )",
        "Cannot find/execute USER_JOB_WRAPPER file /opt/wrapper",
        "error",
    ),
    Shape(
        "exec-failed",
        r"Create_Process: (?:CreateProcess failed|child failed|Cannot access)",
        "Create_Process: CreateProcess failed, errno=193",
        "error",
    ),
    Shape(
        "exec-failed",
        r"ERROR: \S+ is not a valid Windows executable",
        "ERROR: C:\\execute\\condor_exec.exe is not a valid Windows executable",
        "error",
    ),
    Shape(
        "setup-failed",
        r"couldn't (?:create|chown) dir",
        "couldn't create dir /var/lib/condor/execute/dir_77: Permission denied",
        "error",
    ),
    Shape(
        "setup-failed",
        r"Failed to create (?:scratch|sandbox|LV)",
        "Failed to create scratch directory /execute/dir_77",
        "error",
    ),
    Shape(
        "start-failed",
        r"Failed to initialize JobInfoCommunicator",
        "Failed to initialize JobInfoCommunicator, aborting",
        "error",
    ),
    Shape("container-failed", r"Cannot start container", "Cannot start container", "error"),
    # At D_FULLDEBUG, a starter's first line and its last.
    Shape("before-banner", r"Reading condor configuration", "Reading condor configuration from '/etc/condor_config'"),
    Shape("after-exit", r"Deleting the StarterHookMgr", "Deleting the StarterHookMgr"),
    Shape("finished", r"All jobs have exited", "All jobs have exited... starter exiting"),
    Shape("finished", r"Last process exited", "Last process exited, now Starter is exiting"),
    *TRANSFER,
]

"""What a starter logs when it cannot start a job, or ends it (src/condor_starter.V6.1/), 6.4 to 25."""

from condortop.parsers.shapes import reasons
from condortop.parsers.shapes.shape import error

HOOK_FAILED = error(
    "hook-failed",
    r"ERROR in (?:HookPrepareJobClient::hookExited|S\w+HookMgr::tryHookPrepareJob\w*): <reason>",
    "ERROR in HookPrepareJobClient::hookExited: PREPARE_JOB (prepare) failed (reported status 001): no cvmfs",
)
HOOK_UNUSABLE = error(
    "hook-failed",
    r"Failed to determine the \w*PREPARE_JOB hooks",
    "Failed to determine the PREPARE_JOB hooks: the path is not executable",
)

_CONTAINERS = [
    error(
        "container-failed",
        r"\s*singularity output was <reason>",
        "     singularity output was FATAL:   could not open image",
    ),
    error(
        "container-failed",
        r"DockerAPI::(?!detect|version)\w+\(.*\) failed",
        "DockerAPI::createContainer( a, b, ... ) failed with return value -1",
    ),
    error(
        "container-failed",
        r"Failed to launch Docker universe job|Failed to get userid to run docker|Error fetching docker credentials"
        r"|Docker job requested network|docker: failed to parse|Trying to run docker job with >"
        r"|Declaring a hung docker",
        "Failed to launch Docker universe job (x).",
    ),
    error(
        "container-failed",
        r"Singularity (?:job has been requested but|support was requested but|enabled but setup failed)"
        r"|singularity: failed to parse|Error running singularity test",
        "Singularity job has been requested but singularity does not appear to be configured on this host.",
    ),
]

_ACCOUNTS = [
    error(
        "account-failed",
        r"Account (?P<user>\S+) creation failed",
        "Account condor-reuse-vm1 creation failed! (err=2245)",
    ),
    error(
        "account-failed",
        r"LogonUser\((?P<user>[^,)]+)[,)].* failed",
        "LogonUser(condor-reuse-vm1, ... ) failed with status 1326",
    ),
    error(
        "account-failed",
        r"ERROR: (?P<reason>(?:Could not (?:initialize user|locate valid credential|install primary)"
        r"|Failed to determine what user|Uid for).*)",
        "ERROR: Could not initialize user_priv as nobody",
    ),
    error("account-failed", r"Could not initialize user_priv", 'Could not initialize user_priv as "EXAMPLE\\alice".'),
    error("account-failed", r"update_psid\(\) failed", "update_psid() failed after account creation!"),
    error(
        "credential-failed",
        r"Failed to receive user credentials|getUser(?:Credential|Password) failed|CREDMON: credmon failed"
        r"|ERROR: job has SendCredential",
        "Failed to receive user credentials",
    ),
]

_EXECUTING = [
    error(
        "exec-failed",
        r"Create_Process\((?P<program>[^,)]*)(?=[,)])(?s:.*?)\) failed:\s*<reason>",
        "Create_Process(run.sh,1, ...) failed: (errno=8: 'Exec format error')",
    ),
    error(
        "exec-failed",
        r"(?:Error: )?Create_Process\((?P<program>[^,)]*)\): (?P<reason>child (?:failed|died) .*)",
        "Create_Process(run.sh): child failed with errno 8 (Exec format error) before exec()",
    ),
    error(
        "exec-failed",
        r"Create_Process: (?:CreateProcess failed|child failed|Cannot access)|Cannot execute ",
        "Create_Process: CreateProcess failed, errno=193",
    ),
    error(
        "exec-failed",
        r"ERROR: \S+ is not a valid Windows executable",
        "ERROR: C:\\execute\\condor_exec.exe is not a valid Windows executable",
    ),
    error(
        "wrapper-failed",
        r"Cannot find/execute USER_JOB_WRAPPER",
        "Cannot find/execute USER_JOB_WRAPPER file /opt/wrapper",
    ),
    error(
        "script-failed",
        r"(?P<reason>(?:Pre|Post) script failed|Failed to start prescript)",
        "Pre script failed, putting job on hold.",
    ),
    error(
        "java-failed",
        r"JavaProc: (?P<reason>Java is not configured|I'll assume Java is misconfigured|Job could not be executed"
        r"|Job threw .*, will retry it later)",
        "JavaProc: I'll assume Java is misconfigured here.",
    ),
]

_SETTING_UP = [
    error(
        "disk-full",
        r"Failed to setup LVM filesystem for job: (?s:.*?)(?P<reason>(?:Volume group \S+ has )?[Ii]nsufficient .*)",
        'Failed to setup LVM filesystem for job: Volume group "scratch" has insufficient free space (0 extents)',
    ),
    error(
        "disk-full",
        r"ERROR: (?P<reason>Underlying thin pool is out of space[^;]*)",
        "ERROR: Underlying thin pool is out of space and not recovering; evicting this job but not holding it.",
    ),
    error(
        "setup-failed",
        r"couldn't (?:create dir|chown dir|move to)|Failed to (?:create (?:scratch|sandbox|LV|new LV)|setup LVM)"
        r"|Could not encrypt execute directory|Error: Execution Point has disabled encryption",
        "couldn't create dir /var/lib/condor/execute/dir_77: Permission denied",
    ),
    error(
        "start-failed",
        r"Failed to (?:start (?:main )?job|initialize JobInfoCommunicator|open some/all)|Unable to start job"
        r"|Aborting OsProc::StartJob\.|Aborting job as guided",
        "Failed to start main job, exiting.",
    ),
    error(
        "skipped",
        r"Skipping execution of Job <job>",
        "Skipping execution of Job 12.0 because of setup failure.",
    ),
    error(
        "missed-start",
        r"(?P<reason>Job \S+ missed its execution time)\. Aborting",
        "Job 12.0 missed its execution time. Aborting.",
    ),
]

_ENDING = [
    error(
        "over-memory",
        r"Error: Create_Process\(.*\): (?P<reason>child was OOM killed .*)",
        "Error: Create_Process(run.sh): child was OOM killed by cgroup memory limit before exec().",
    ),
    error(
        "over-memory",
        r"Job was held due to OOM event: <reason>",
        "Job was held due to OOM event: Job has gone over memory limit",
    ),
    error(
        "host-out-of-memory",
        r"Evicting job because system is out of memory",
        "Evicting job because system is out of memory, even",
    ),
    error(
        "transfer-error",
        r"(?P<reason>Failed to transfer files: (?s:.*))",
        "Failed to transfer files: SHADOW at 192.0.2.1 failed",
    ),
    error(
        "checkpoint-failed",
        r"JICShadow::uploadCheckpointFiles\(\) (?:failed|putting job on hold, checkpoint failure was): <reason>",
        "JICShadow::uploadCheckpointFiles() failed: STARTER at 192.0.2.2 failed to send file(s)",
    ),
    error(
        "sandbox-gone",
        r"Scratch execute directory disappeared",
        "Scratch execute directory disappeared unexpectedly, declining to put job on hold.",
    ),
    error(
        "output-stuck",
        r"(?:JIC::\w+|JobExit)\(\) failed, waiting for job lease",
        "JIC::transferOutput() failed, waiting for job lease to expire",
    ),
    error("shadow-lost", r"Lost connection to shadow", "Lost connection to shadow, waiting 2400 secs for reconnect"),
    error(
        "lease-over",
        r"No reconnect from shadow for <count> seconds",
        "No reconnect from shadow for 60 seconds, aborting job execution!",
    ),
]

SHAPES = [
    *reasons.OF_THE_STARTER,
    HOOK_FAILED,
    HOOK_UNUSABLE,
    *_CONTAINERS,
    *_ACCOUNTS,
    *_EXECUTING,
    *_SETTING_UP,
    *_ENDING,
]

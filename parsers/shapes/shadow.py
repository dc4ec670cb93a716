"""Messages of the shadow (src/condor_shadow.V6.1/), 6.4 to 25."""

from condortop.parsers.shapes.shape import Shape

# The starter moves files with the same code (src/condor_utils/file_transfer.cpp).
TRANSFER = [
    Shape(
        "transfer-error",
        r"DoUpload: (?:\(Condor error code (?P<hold>\d{1,9}), subcode -?\d+\) )?"
        r"(?P<reason>(?:SHADOW|STARTER) at (?s:.*))",
        "DoUpload: SHADOW at 192.0.2.1 failed to send file(s) to <192.0.2.2:1>",
        "error",
    ),
    Shape(
        "transfer-error",
        r"DoDownload: (?:consuming [^:]*: )?(?P<reason>(?:SHADOW|STARTER) at (?s:.*))",
        "DoDownload: STARTER at 192.0.2.2 failed to write to file out: (errno 13)",
        "error",
    ),
    Shape("transfer-failed", r"File transfer failed", "File transfer failed (status=0).", "error"),
    Shape("transfer-detail", r"get_file\(\): Failed", "get_file(): Failed to open file a.exe, errno = 13", "error"),
    Shape(
        "transfer-detail",
        r"ReliSock::put_file\w*\(?\)?: Failed",
        "ReliSock::put_file_with_permissions(): Failed to stat",
        "error",
    ),
]

SHAPES = [
    Shape(
        "initializing", r"Initializing a \w+ shadow(?: for job <job>)?", "Initializing a VANILLA shadow for job 12.0"
    ),
    Shape("switching", r"Switching to new job <job>", "Switching to new job 12.1"),
    Shape(
        "accepted",
        r"Request to run on (?:<slot> )?(?:<address> )?was ACCEPTED",
        "Request to run on slot1@ep.example.org <192.0.2.2:9618> was ACCEPTED",
    ),
    Shape(
        "refused",
        r"Request to run on (?:<slot> )?(?:<address> )?was REFUSED(?: code=<code> <reason>)?",
        "Request to run on slot1@ep.example.org <192.0.2.2:9618> was REFUSED code=1032 Slot is not idle",
        "error",
    ),
    Shape(
        "delayed",
        r"Request to run on (?:<slot> )?(?:<address> )?was DELAYED\s*<reason>",
        "Request to run on <192.0.2.2:9618> was DELAYED (previous job still being vacated)",
    ),
    Shape("gave-up", r"activateClaim\(\): Too many retries", "activateClaim(): Too many retries, giving up.", "error"),
    Shape(
        "terminated",
        r"Job <job> terminated: (?:exited with status <code>|killed by signal <signal>)",
        "Job 12.0 terminated: exited with status 0",
    ),
    Shape(
        "evicted", r"Job <job> is being evicted(?: from <slot>)?", "Job 12.0 is being evicted from slot1@ep.example.org"
    ),
    Shape(
        "hold",
        r"Job <job> going into Hold state(?: \(code (?P<hold>\d{1,9}),(?P<subcode>-?\d{1,12})\))?: <reason>",
        "Job 12.0 going into Hold state (code 21,102): memory usage exceeded request_memory",
        "error",
    ),
    Shape(
        "put-back",
        r"Job <job> is being put back in the job queue: <reason>",
        "Job 12.0 is being put back in the job queue: OnExitRemove",
    ),
    Shape("aborted", r"Job <job> is being removed: <reason>", "Job 12.0 is being removed: PeriodicRemove"),
    # The standard universe's shadow; it reports a vacate as signal 3 or 9.
    Shape(
        "terminated",
        r"Shadow: Job <job> exited, termsig = (?:0, coredump = \d+, retcode = <code>|(?![039],)<signal>)",
        "Shadow: Job 12.0 exited, termsig = 0, coredump = 0, retcode = 1",
    ),
    Shape("told-to-stop", r"Requesting \w+ removal of job", "Requesting graceful removal of job."),
    Shape(
        "reported",
        r"Reporting job exit reason <code>",
        "Reporting job exit reason 100 and attempting to fetch new job.",
    ),
    Shape("deactivating", r"Sending DEACTIVATE_CLAIM", "Sending DEACTIVATE_CLAIM_JOB_DONE to startd"),
    Shape("output-lost", r"Mock terminating job", "Mock terminating job 12.0: exited_by_signal=FALSE"),
    Shape(
        "starter-lost",
        r"Can no longer (?:talk to|communicate with) (?:condor_)?starter",
        "Can no longer talk to condor_starter <192.0.2.2:1>",
        "error",
    ),
    Shape("reconnecting", r"Trying to reconnect to disconnected job", "Trying to reconnect to disconnected job"),
    Shape("lease", r"JobLeaseDuration: <count> seconds", "JobLeaseDuration: 2400 seconds"),
    Shape("reconnected", r"Reconnect SUCCESS", "Reconnect SUCCESS: connection re-established"),
    Shape(
        "reconnect-failed",
        r"Reconnect FAILED: <reason>",
        "Reconnect FAILED: Job not found at execution machine",
        "error",
    ),
    Shape(
        "reconnect-failed",
        r"(?P<reason>This job cannot reconnect to starter)",
        "This job cannot reconnect to starter, so job exiting",
        "error",
    ),
    Shape(
        "network-error",
        r"condor_read\(\):? (?:timeout|Socket closed abnormally|failed)",
        "condor_read(): timeout reading 5 bytes from <192.0.2.2:1>.",
        "error",
    ),
    Shape(
        "network-error",
        r"attempt to connect to <address> failed: <reason>",
        "attempt to connect to <192.0.2.2:1> failed: No route to host",
        "error",
    ),
    Shape(
        "network-error",
        r"CCBClient: received failure message",
        "CCBClient: received failure message from CCB server",
        "error",
    ),
    Shape(
        "deactivate-failed",
        r"RemoteResource::killStarter\(\): (?:Could not send command|DEACTIVATE error)",
        "RemoteResource::killStarter(): Could not send command to startd",
        "error",
    ),
    Shape(
        "user-log-failed",
        r"Failed to initialize user log to <reason>",
        "Failed to initialize user log to /home/alice/job.log",
        "error",
    ),
    Shape(
        "user-log-failed",
        r"WriteUserLog::initialize: (?P<reason>safe_open.*failed.*)",
        'WriteUserLog::initialize: safe_open_wrapper("a") failed - errno 13',
        "error",
    ),
    Shape(
        "user-log-failed",
        r"UserLog::initialize: (?P<reason>\w*open.*failed.*)",
        'UserLog::initialize: open("job.log") failed - errno 13 (Permission denied)',
        "error",
    ),
    Shape("account-failed", r"init_user_ids\(\) failed", "init_user_ids() failed as user alice", "error"),
    Shape(
        "account-failed",
        r"ERROR: Could not locate valid credential",
        "ERROR: Could not locate valid credential for user 'alice@EXAMPLE'",
        "error",
    ),
    Shape("network-error", r"Can't connect to <address>", "Can't connect to <192.0.2.2:1>:0, errno = 111", "error"),
    Shape(
        "network-error", r"Connect failed for \d+ seconds", "Connect failed for 20 seconds; returning FALSE", "error"
    ),
    Shape(
        "network-error",
        r"DCStartd::activateClaim: Failed",
        "DCStartd::activateClaim: Failed to send command ACTIVATE_CLAIM to the startd",
        "error",
    ),
    Shape(
        "network-error",
        r"Failed to reverse connect",
        "Failed to reverse connect to startd slot1@ep.example.org via CCB.",
        "error",
    ),
    Shape("accepted", r"Shadow: Request to run a job was ACCEPTED", "Shadow: Request to run a job was ACCEPTED"),
    Shape("refused", r"Shadow: Request to run a job was REFUSED", "Shadow: Request to run a job was REFUSED", "error"),
    Shape("exit", r"\*{10} Shadow Exiting\(<code>\)", "********** Shadow Exiting(107) **********"),
    *TRANSFER,
]

"""Messages of the shadow (src/condor_shadow.V6.1/), 6.4 to 25."""

from condortop.parsers.shapes import starter_errors, transfer
from condortop.parsers.shapes.daemon import USER_LOG_FAILED
from condortop.parsers.shapes.shape import Shape, error

# For a parallel job's other nodes, the address stands in for the slot's name too.
_WHERE = r"(?:<slot> |<[^<>]*>\S* (?=<))?(?:<address> )?"

SHAPES = [
    Shape(
        "initializing", r"Initializing a \w+ shadow(?: for job <job>)?", "Initializing a VANILLA shadow for job 12.0"
    ),
    Shape("switching", r"Switching to new job <job>", "Switching to new job 12.1"),
    Shape(
        "accepted",
        rf"Request to run on {_WHERE}was ACCEPTED",
        "Request to run on slot1@ep.example.org <192.0.2.2:9618> was ACCEPTED",
    ),
    Shape(
        "refused",
        rf"Request to run on {_WHERE}was REFUSED(?: code=<code> <reason>)?",
        "Request to run on slot1@ep.example.org <192.0.2.2:9618> was REFUSED code=1032 Slot is not idle",
        "error",
    ),
    Shape(
        "delayed",
        rf"Request to run on {_WHERE}was DELAYED\s*<reason>",
        "Request to run on <192.0.2.2:9618> was DELAYED (previous job still being vacated)",
    ),
    Shape("gave-up", r"activateClaim\(\): Too many retries", "activateClaim(): Too many retries, giving up.", "error"),
    Shape(
        "terminated",
        r"Job <job> terminated: (?:exited with status (?:<code>|\[cut short)|killed by signal <signal>)",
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
    # The job has ended, and its output did not come back.
    Shape(
        "output-lost",
        r"Mock terminating job(?: \S+ exited_by_signal=(?:FALSE, exit_code=<code>|TRUE, \S+ OR exit_signal=<signal>))?",
        "Mock terminating job 12.0: exited_by_signal=TRUE, exit_code=0 OR exit_signal=11, core_dumped=FALSE",
    ),
    Shape(
        "starter-lost",
        r"Can no longer (?:talk to|communicate with) (?:condor_)?starter",
        "Can no longer talk to condor_starter <192.0.2.2:1>",
        "error",
    ),
    Shape("reconnecting", r"Trying to reconnect to disconnected job", "Trying to reconnect to disconnected job"),
    Shape("lease", r"JobLeaseDuration: <count> seconds", "JobLeaseDuration: 2400 seconds"),
    Shape(
        "session-rejected",
        r"locateStarter\(\): .*Server rejected our session id",
        "locateStarter(): Failed to send command (CA_CMD): SECMAN:2004:Server rejected our session id",
        "error",
    ),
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
        "lease-wait",
        r"Failed to kill starter, sleeping for remaining lease duration of (?P<seconds>\d{1,12}) seconds",
        "Failed to kill starter, sleeping for remaining lease duration of 2387 seconds",
    ),
    Shape(
        "deactivate-failed",
        r"RemoteResource::killStarter\(\): (?:Could not send command|DEACTIVATE (?:error|(?P<reason>reply timed out)))",
        "RemoteResource::killStarter(): Could not send command to startd",
        "error",
    ),
    Shape(
        "user-log-failed",
        r"Failed to initialize user log to <reason>",
        "Failed to initialize user log to /home/alice/job.log",
        "error",
    ),
    USER_LOG_FAILED,
    Shape(
        "user-log-failed",
        r"UserLog::initialize: (?P<reason>\w{0,20}open.*failed.*)",
        'UserLog::initialize: open("job.log") failed - errno 13 (Permission denied)',
        "error",
    ),
    Shape("account-failed", r"init_user_ids\w*\(\) failed", "init_user_ids() failed as user alice", "error"),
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
    error(
        "activation-failed",
        r"(?:\S*: )?DCStartd::activateClaim: (?P<reason>(?:[Ff]ailed|called with) .*)",
        "slot1@ep.example.org: DCStartd::activateClaim: Failed to send command ACTIVATE_CLAIM to the startd",
    ),
    error("activation-failed", r"Got unknown reply", "Got unknown reply(7) from request to run on slot1@ep"),
    Shape("analysis", r"activateClaim failure analysis:<reason>", "activateClaim failure analysis: [0] 0 Memory > 4"),
    Shape(
        "network-error",
        r"Failed to reverse connect",
        "Failed to reverse connect to startd slot1@ep.example.org via CCB.",
        "error",
    ),
    Shape("accepted", r"Shadow: Request to run a job was ACCEPTED", "Shadow: Request to run a job was ACCEPTED"),
    Shape("refused", r"Shadow: Request to run a job was REFUSED", "Shadow: Request to run a job was REFUSED", "error"),
    Shape("exit", r"\*{10} Shadow Exiting\(<code>\)", "********** Shadow Exiting(107) **********"),
    error(
        "queue-update-failed",
        r"Failed to perform final update to job queue|Maximum number of job cleanup retry attempts",
        "Failed to perform final update to job queue!",
    ),
    error("credential-failed", r"CONDOR_getcreds: ERROR <reason>", "CONDOR_getcreds: ERROR reading contents of a.use"),
    error("deactivate-failed", r"Failed to contact startd, forcing", "Failed to contact startd, forcing disconnect"),
    error("hook-failed", r"Timed out waiting for a hook|Prepare job hook has failed", "Timed out waiting for a hook"),
    # Only at D_FULLDEBUG does a shadow of 23 or later log why it evicts.
    Shape(
        "queue-reason",
        r'Updating Job Queue: SetAttribute\(VacateReason = "(?P<reason>(?s:.*))"\)',
        'Updating Job Queue: SetAttribute(VacateReason = "Startd was draining")',
    ),
    Shape(
        "queue-code",
        r"Updating Job Queue: SetAttribute\(VacateReasonCode = (?P<hold>\d{1,9})\)",
        "Updating Job Queue: SetAttribute(VacateReasonCode = 1014)",
    ),
    starter_errors.HOOK_FAILED,
    starter_errors.HOOK_UNUSABLE,
    *transfer.SHAPES,
]

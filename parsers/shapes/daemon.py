"""Messages of any daemon (src/condor_daemon_core.V6/, src/condor_utils/except.cpp)."""

from condortop.parsers.shapes.shape import Shape, error

NO_SPACE = "No space left on device"
DISK_FULL = Shape("disk-full", f".*?{NO_SPACE}", f"write failed: errno 28 ({NO_SPACE})", "error")
UPDATE_FAILED = error(
    "update-failed",
    r"Failed to (?:start non-blocking|send) update to (?P<peer>.*[^.\s])",
    "Failed to start non-blocking update to <192.0.2.3:9618>.",
)
USER_LOG_FAILED = error(
    "user-log-failed",
    r"WriteUserLog::initialize: (?P<reason>safe_open.*failed.*)",
    'WriteUserLog::initialize: safe_open_wrapper("job.log") failed - errno 13 (Permission denied)',
)

SHAPES = [
    Shape(
        "banner",
        r"\*\* condor_\S+ \(CONDOR_(?P<daemon>\w+)\) STARTING UP",
        "** condor_schedd (CONDOR_SCHEDD) STARTING UP",
    ),
    Shape("banner-pid", r"\*\* PID = <pid>", "** PID = 410 RealUID = 0"),
    Shape("version", r"\*\* \$CondorVersion: (?P<version>[\d.]+)", "** $CondorVersion: 23.9.6 2024-08-08 $"),
    Shape("platform", r"\*\* \$CondorPlatform: (?P<platform>\S+)", "** $CondorPlatform: INTEL-WINNT50 $"),
    Shape("banner-rule", r"\*{20}", "*" * 54),
    Shape(
        "exit",
        r"\*{4} condor_\S+ \(condor_(?P<daemon>\w+)\) (?:pid <pid> )?EXITING WITH STATUS <code>",
        "**** condor_shadow (condor_SHADOW) pid 410 EXITING WITH STATUS 100",
    ),
    Shape(
        "own-address",
        r"DaemonCore: [Cc]ommand [Ss]ocket at <address>",
        "DaemonCore: command socket at <192.0.2.1:9618>",
    ),
    # Through 7.0 a command takes two lines; from 7.8, one.
    Shape(
        "command",
        r"DaemonCore: Command received via \w+ from (?:\S+ from )?host <address>",
        "DaemonCore: Command received via UDP from host <192.0.2.1:3139>",
    ),
    Shape(
        "command-name",
        r"DaemonCore: received command \d+ \((?P<command>\w+)\)",
        "DaemonCore: received command 443 (RELEASE_CLAIM), calling handler (command_release_claim)",
    ),
    Shape(
        "command",
        r"Calling HandleReq \S+ \(\d+\) for command \d+ \((?P<command>\w+)\) from (?:\S+ )?<address>",
        "Calling HandleReq <command_handler> (0) for command 404 (DEACTIVATE_CLAIM_FORCIBLY) from u <192.0.2.1:5>",
    ),
    Shape("command-done", r"Return from HandleReq", "Return from HandleReq <command_handler> (handler: 0.073s)"),
    Shape(
        "child-hung",
        r"ERROR: Child pid <pid> appears hung",
        "ERROR: Child pid 410 appears hung! Killing it hard.",
        "error",
    ),
    Shape("child-hung", r"Child pid <pid> is still hung", "Child pid 410 is still hung!  Perhaps it hung", "error"),
    Shape("shutdown", r"Got SIG(?P<name>TERM|QUIT)\. Performing", "Got SIGQUIT.  Performing fast shutdown."),
    Shape(
        "parent-gone",
        r"Our parent process \(pid <pid>\) went away",
        "Our parent process (pid 9) went away; shutting down",
        "error",
    ),
    Shape(
        "fatal",
        r'ERROR "(?P<reason>(?s:.*?))(?:" at line|\Z)',
        'ERROR "Failed to transfer files" at line 2468 in file jic_shadow.cpp',
        "error",
    ),
    Shape(
        "crash",
        r"Caught signal <signal>: si_code=(?P<si_code>-?\d{1,12}), si_pid=(?P<sender>\d{1,20}), "
        r"si_uid=(?P<uid>\d{1,20})(?:.*\nStack dump for process <pid>)?",
        "Caught signal 11: si_code=1, si_pid=4, si_uid=0, si_addr=0x4\nStack dump for process 410 at timestamp 1",
        "error",
    ),
    Shape(
        "crash",
        r"Stack dump for process <pid>",
        "Stack dump for process 410 at timestamp 1307998838 (13 frames)",
        "error",
    ),
    Shape("crash", r"Intercepting an unhandled exception", "Intercepting an unhandled exception.", "error"),
    Shape(
        "permission-denied",
        r"PERMISSION DENIED to (?P<user>.+?) from host (?P<peer>\S+) for (?P<what>(?s:.*?))(?:: reason: <reason>|\Z)",
        "PERMISSION DENIED to x@unmapped from host 192.0.2.9 for command 1 (A), access level WRITE: reason: no entry",
        "error",
    ),
    Shape(
        "permission-denied",
        r"DaemonCore: PERMISSION DENIED to (?P<user>.+?) from host (?P<peer>\S+) for (?P<what>.*)",
        "DaemonCore: PERMISSION DENIED to unknown user from host <192.0.2.9:4> for command 442 (REQUEST_CLAIM)",
        "error",
    ),
    Shape(
        "authentication-failed",
        r"DC_AUTHENTICATE: (?:required authentication of (?P<peer>\S+) failed|authenticate failed):?\s*<reason>",
        "DC_AUTHENTICATE: required authentication of 192.0.2.9 failed: AUTHENTICATE:1003:Failed to authenticate",
        "error",
    ),
    Shape(
        "authentication-failed",
        r"SECMAN: required authentication with (?P<peer>.+?) failed<reason>",
        "SECMAN: required authentication with collector cm.example.org failed, so aborting command UPDATE_STARTD_AD.",
        "error",
    ),
    Shape(
        "authentication-failed",
        r"(?P<reason>SCITOKENS:\d+:Failed to (?:deserialize|verify).*)",
        "SCITOKENS:2:Failed to deserialize scitoken: token verification failed: token expired",
        "error",
    ),
    Shape("authentication-failed", r"SECMAN: no auth method", "SECMAN: no auth method!, failing.", "error"),
    Shape(
        "authentication-failed",
        r"ERROR: (?P<reason>AUTHENTICATE:1003.*)",
        "ERROR: AUTHENTICATE:1003:Failed to authenticate with any method",
        "error",
    ),
    Shape(
        "authentication-failed",
        r"DC_AUTHENTICATE: authentication of (?P<peer>\S+) did not result in a valid mapped",
        "DC_AUTHENTICATE: authentication of <192.0.2.9:4> did not result in a valid mapped user name",
        "error",
    ),
    Shape(
        "authentication-failed",
        r"AUTHENTICATE: (?:no available authentication methods succeeded|handshake failed)",
        "AUTHENTICATE: no available authentication methods succeeded, failing!",
        "error",
    ),
    Shape(
        "permission-denied",
        r'SECMAN: FAILED: Received "DENIED" from server',
        'SECMAN: FAILED: Received "DENIED" from server for user condor@pool using method FS.',
        "error",
    ),
    Shape(
        "unknown-session",
        r"DC_AUTHENTICATE: attempt to open invalid session <address>#",
        "DC_AUTHENTICATE: attempt to open invalid session <192.0.2.2:9618>#1700000000#1, failing; this session was",
        "error",
    ),
    Shape("rotation", r"MaxLog = ", "MaxLog = 32000 bytes, length = 32050"),
    Shape("rotation", r"Saving log file to", 'Saving log file to "/var/log/condor/StartLog.old"'),
    Shape("rotation", r"Now in new log file", "Now in new log file /var/log/condor/StartLog"),
    Shape(
        "",
        r"Failed to (?:write ToE tag|open '\S*update.ad'|open .job.ad, can't)",
        "Failed to write ToE tag to .job.ad file (13)",
        "routine",
    ),
    Shape("reconfig", r"Got SIGHUP\. Re-reading", "Got SIGHUP.  Re-reading config files."),
    Shape(
        "bad-config",
        r"(?P<reason>Configuration Error .*)",
        "Configuration Error Line 3 while reading top-level persistent config source: /etc/condor/.config.startd",
        "error",
    ),
]

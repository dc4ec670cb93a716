"""Messages of the startd (src/condor_startd.V6/), 6.4 to 25, after the slot prefix."""

from condortop.parsers.shapes.daemon import UPDATE_FAILED
from condortop.parsers.shapes.shape import Shape, error

SHAPES = [
    Shape("match-notice", r"match_info called", "match_info called"),
    Shape("matched", r"Received match ", "Received match <192.0.2.2:1948>#1108575471#46"),
    # At D_FULLDEBUG, these come before a claim is accepted.
    Shape(
        "claim-request",
        r"Schedd addr =|Alive interval =|Received (?:ClaimId|capability) from schedd|Rank of this claim is"
        r"|bind DevIds for",
        "Schedd addr = <192.0.2.1:9618>",
    ),
    Shape("request-accepted", r"Request accepted", "Request accepted."),
    Shape("owner", r"Remote owner is (?P<owner>\S+)", "Remote owner is alice@example.org"),
    Shape(
        "claim-refused",
        r"Request to (?:claim|create dslot) resource refused",
        "Request to claim resource refused.",
        "error",
    ),
    Shape(
        "claim-refused",
        r"Partitionable slot can't be split",
        "Partitionable slot can't be split to allocate a dynamic slot",
        "error",
    ),
    Shape(
        "claim-refused",
        r"Preempting (?:claim|match) doesn't have sufficient rank",
        "Preempting claim doesn't have sufficient rank, refusing.",
    ),
    Shape(
        "unsatisfied", r"Job [Rr]equirements (?:not satisfied|check failed)", "Job requirements not satisfied.", "error"
    ),
    Shape(
        "unsatisfied",
        r"Job no longer matches partitionable slot",
        "Job no longer matches partitionable slot after edits",
    ),
    Shape(
        "unsatisfied",
        r"Machine [Rr]equirements (?:not satisfied|check (?:\(.*\) )?failed)",
        "Machine requirements not satisfied.",
        "error",
    ),
    Shape("unsatisfied", r"STARTD Requirements do not match", "STARTD Requirements do not match, after edits", "error"),
    Shape(
        "claim-refused",
        r"Refusing (?:request from schedd \S+ for claimed pslot|claim of pslot)",
        "Refusing claim of pslot that's already claimed",
        "error",
    ),
    Shape("unsatisfied", r"Slot [Rr]equirements not satisfied", "Slot Requirements not satisfied. Analysis:", "error"),
    Shape(
        "wrong-claim-id",
        r"ClaimId from schedd \S+ doesn't match",
        "ClaimId from schedd (<192.0.2.2:1>#1#46) doesn't match (x)",
        "error",
    ),
    Shape(
        "wrong-claim-id",
        r"Capability from schedd agent \S+ doesn't match",
        "Capability from schedd agent (a) doesn't match (b)",
        "error",
    ),
    Shape(
        "slot-created",
        r"New (?:machine resource|[dp]?Slot) (?:of type -?\d+ )?allocated",
        "New dSlot of type 1 allocated",
    ),
    Shape("slot-deleted", r"Resource no longer needed", "Resource no longer needed, deleting"),
    Shape("slot-deleted", r"Slot \S+ no longer needed", "Slot slot1_1 no longer needed, deleting"),
    Shape(
        "activate",
        r"Got activate_claim request from shadow \((?P<address>[^)]*)\)",
        "Got activate_claim request from shadow (192.0.2.1)",
    ),
    Shape(
        "activate-refused",
        r"Got (?:activate claim|ACTIVATE_CLAIM) while <reason>",
        "Got activate claim while starter is still alive.",
    ),
    Shape("activate-refused", r"Telling shadow to try again", "Telling shadow to try again later."),
    Shape("activate-refused", r"activate_claim refused: <reason>", "activate_claim refused: Slot is not idle", "error"),
    Shape("job-id", r"Remote job ID is <job>", "Remote job ID is 12.0"),
    Shape("parallel", r'Got universe "(?:PARALLEL|MPI)"', 'Got universe "PARALLEL" (11) from request classad'),
    Shape(
        "global-id",
        r"Remote global job ID is (?P<schedd>[^#\s]+)#",
        "Remote global job ID is ap.example.org#12.0#1700000000",
    ),
    Shape("other-job", r"Job <job> requesting resources", "Job 12.1 requesting resources: Cpus=1"),
    Shape(
        "activated",
        r"State change: claim-activation protocol successful(?:, Starter <pid>)?",
        "State change: claim-activation protocol successful, Starter 77",
    ),
    Shape("starter-gone", r"State change: starter exited", "State change: starter exited"),
    Shape(
        "",
        r"State change: (?:IS_OWNER is false|claiming protocol successful|No preempting)",
        "State change: IS_OWNER is false",
    ),
    Shape("cause", r"State change: <reason>", "State change: PREEMPT is TRUE."),
    Shape("cause", r"(?P<reason>Schedd sending \d+ preempting claims)", "Schedd sending 1 preempting claims."),
    Shape(
        "state",
        r"Changing (?P<which>state and activity|state|activity): (?P<old>\S+) -> (?P<new>\S+)",
        "Changing state and activity: Claimed/Busy -> Preempting/Vacating",
    ),
    Shape("deactivate", r"Called deactivate_claim", "Called deactivate_claim_forcibly()"),
    Shape("starter-exit", r"Starter pid <pid> exited with status <code>", "Starter pid 77 exited with status 0"),
    Shape(
        "starter-exit",
        r"Starter pid <pid> died on signal <signal>",
        "Starter pid 77 died on signal 9 (signal 9 (Killed))",
        "error",
    ),
    Shape(
        "starter-stuck",
        r"starter \(pid <pid>\) is not responding",
        "starter (pid 77) is not responding to the request",
        "error",
    ),
    Shape(
        "starter-signalled",
        r"In Starter::(?:kill|signal)\(\) with pid <pid>",
        "In Starter::kill() with pid 77, sig 3 (SIGQUIT)",
    ),
    Shape(
        "alive-refused",
        r"Received Alive response of -1 from schedd <address> job <job>",
        "Received Alive response of -1 from schedd <192.0.2.1:1> job 1.0",
        "error",
    ),
    error("vacate-expired", r"max vacate time expired", "max vacate time expired.  Escalating to a fast shutdown"),
    Shape(
        "shutdown",
        r'The DaemonShutdown(?:Fast)? expression "(?P<reason>.*)" evaluated to TRUE',
        'The DaemonShutdown expression "time() > GLIDEIN_ToDie" evaluated to TRUE: starting graceful shutdown',
    ),
    Shape(
        "shutdown",
        "No resources have been claimed for <count> seconds",
        "No resources have been claimed for 600 seconds",
    ),
    Shape("drain", r"Processing drain request from <reason>", "Processing drain request from <192.0.2.3:1>"),
    Shape("drain", r"Initiating \w+ draining", "Initiating graceful draining."),
    Shape("drain-ended", r"Processing cancel drain request", "Processing cancel drain request from <192.0.2.3:1>"),
    Shape(
        "drain-ended",
        r"As specified in draining request, <reason>",
        "As specified in draining request, resuming normal operation after completion of draining.",
    ),
    Shape("slot-broken", r"New broken (?:backfill )?[dp]?Slot", "New broken Slot of type 1 allocated", "error"),
    Shape(
        "slot-broken",
        r"Starter exit code: <code> which is SlotBrokenCode=\d+ Reason=<reason>",
        "Starter exit code: 17 which is SlotBrokenCode=4 Reason=Could not clean up after job",
        "error",
    ),
    Shape("slots-restored", r"Restored <count> broken items", "Restored 2 broken items"),
    Shape(
        "slot-too-big",
        r"ERROR: Can't allocate (?:\S+ slot of type|slot id) <reason>",
        "ERROR: Can't allocate 2nd slot of type 1\n\tRequesting: Cpus: 8.00\n\tAvailable:  Cpus: 0",
        "error",
    ),
    Shape(
        "execute-unusable",
        r"(?P<reason>Error accessing execute directory .*)",
        "Error accessing execute directory /x specified in the configuration setting EXECUTE: (errno=2) No such file",
        "error",
    ),
    Shape(
        "execute-unusable",
        r"(?P<reason>(?:Execute path \S+ owned by uid|stat\(\) failed on execute path) .*)",
        "Execute path (/scratch) owned by uid 0 (not user condor as required)",
        "error",
    ),
    Shape(
        "bad-config",
        r"(?P<reason>Invalid expression (?P<name>\w+): .*)",
        "Invalid expression START: '(Memory > 4'",
        "error",
    ),
    Shape("cron-failed", r"CronJob: Error running job '(?P<name>[^']*)'", "CronJob: Error running job 'a'", "error"),
    Shape(
        "program-unusable",
        r'Create_Process: Cannot access specified executable "(?P<program>[^"]*)": errno = \d+ \((?P<reason>[^)]*)\)',
        'Create_Process: Cannot access specified executable "/opt/health": errno = 13 (Permission denied)',
        "error",
    ),
    Shape(
        "update-failed",
        r"Can't resolve collector (?P<host>[^\s;]+); skipping",
        "Can't resolve collector cm.example.org; skipping update",
        "error",
    ),
    UPDATE_FAILED,
    Shape(
        "update-failed",
        r"Warning: Collector information was not found",
        "Warning: Collector information was not found in the configuration file. ClassAds will not be sent",
        "error",
    ),
    Shape(
        "connect-failed",
        r"attempt to connect to <address> failed: <reason>",
        "attempt to connect to <192.0.2.3:9618> failed: Connection refused (connect errno = 111).",
        "error",
    ),
    Shape(
        "connect-failed",
        r"ERROR: SECMAN:2003:TCP connection to collector (?P<peer>\S+) failed",
        "ERROR: SECMAN:2003:TCP connection to collector cm.example.org:9618 failed.",
        "error",
    ),
    Shape(
        "token-requested",
        r"Token requested(?: not yet approved)?; please ask collector \S+ admin to approve request ID (?P<what>\d+)",
        "Token requested; please ask collector cm.example.org admin to approve request ID 5192014.",
    ),
]

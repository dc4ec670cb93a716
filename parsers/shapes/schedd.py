"""Messages of the schedd (src/condor_schedd.V6/schedd.cpp), 6.4 to 25."""

import re

from condortop.parsers.labels import JOB_ID
from condortop.parsers.shapes.daemon import UPDATE_FAILED, USER_LOG_FAILED
from condortop.parsers.shapes.shape import Shape, error

_MATCH = "slot1@ep.example.org <192.0.2.2:9618> for alice"

# Only after these words is a decimal number a job id.
NAMES_JOB = re.compile(
    r"(?:[Jj]ob(?:: | \(|=|\s)|birthdate\(|DestroyProc\(|(?:prep|cleanup) for |- running |abort_job_myself: "
    rf"|job_transforms for |deallocMatchRec\(|cxfer: |check_zombie\( \d{{1,10}}, )({JOB_ID})(?!\.?\w)"
)

SHAPES = [
    Shape("birthdate", r"Starting add_shadow_birthdate\(<job>\)", "Starting add_shadow_birthdate(12.0)"),
    Shape(
        "shadow-started",
        r"Started shadow for job <job> on <match>, \(shadow pid = <pid>\)",
        f"Started shadow for job 12.0 on {_MATCH}, (shadow pid = 410)",
    ),
    Shape("shadow-reused", r"Shadow pid <pid> switching to job <job>", "Shadow pid 410 switching to job 12.1."),
    Shape("claim-reused", r"match \(<match>\) switching to job <job>", f"match ({_MATCH}) switching to job 12.1"),
    Shape(
        "shadow-exit",
        r"Shadow pid <pid> for job <job> (?:exited with status|reports job exit reason) <code>",
        "Shadow pid 410 for job 12.0 reports job exit reason 100.",
    ),
    # The dedicated scheduler's, for a parallel job.
    Shape("shadow-exit", r"Shadow pid <pid> exited with status <code>", "Shadow pid 410 exited with status 100"),
    Shape(
        "shadow-died",
        r"(?:Shadow|(?P<what>Local starter)) pid <pid> died with <reason>",
        "Shadow pid 410 died with signal 9 (Killed)",
        "error",
    ),
    Shape(
        "shadow-hung",
        r"Shadow pid <pid> successfully killed because",
        "Shadow pid 410 successfully killed because the Shadow was hung.",
        "error",
    ),
    Shape(
        "shadow-exception",
        r"ERROR: Shadow (?:exited with (?:(?:job )?exception code|unknown value)|had fatal error writing)",
        "ERROR: Shadow exited with exception code!",
        "error",
    ),
    Shape(
        "too-many-exceptions",
        r"Match for (?:cluster \d+|<job>) has had <count> shadow exceptions",
        "Match for cluster 12 has had 5 shadow exceptions, relinquishing.",
        "error",
    ),
    Shape("out-of-jobs", r"match \(<match>.{0,200}\) out of jobs", f"match ({_MATCH}) out of jobs; relinquishing"),
    Shape(
        "match-deleted",
        r"Match record \(<match>, (?P<cluster>-?\d{1,12})(?:\.|, )(?P<proc>-?\d{1,9})\) deleted",
        f"Match record ({_MATCH}, 12.0) deleted",
    ),
    Shape("after-match", r"Capability of deleted match", "Capability of deleted match: <192.0.2.2:1037>#..."),
    Shape("after-match", r"ClaimId of deleted match", "ClaimId of deleted match: <192.0.2.2:1037>#1#2"),
    Shape(
        "sent-release",
        r"Sent RELEASE_CLAIM to startd (?:on|at) <address>",
        "Sent RELEASE_CLAIM to startd on <192.0.2.2:1037>",
    ),
    Shape(
        "claim-refused",
        r"Request was NOT accepted for claim <match>(?: <job>)?",
        f"Request was NOT accepted for claim {_MATCH} 12.0",
        "error",
    ),
    Shape(
        "claim-unanswered",
        r"Timed out requesting claim <match>",
        f"Timed out requesting claim {_MATCH} after REQUEST_CLAIM_TIMEOUT=1800 seconds.",
        "error",
    ),
    Shape(
        "claim-unanswered",
        r"Failed to send REQUEST_CLAIM to (?:startd )?<match>",
        f"Failed to send REQUEST_CLAIM to startd {_MATCH}: SECMAN:2003:TCP connection failed.",
        "error",
    ),
    Shape(
        "claim-unanswered",
        r"Response problem from startd when requesting claim <match>",
        f"Response problem from startd when requesting claim {_MATCH}.",
        "error",
    ),
    Shape(
        "unknown-claim",
        r"Received startd keepalive for unknown claimid",
        "Received startd keepalive for unknown claimid #...",
        "error",
    ),
    Shape("hold", r"Putting job <job> on hold(?: - <reason>)?", "Putting job 12.0 on hold", "error"),
    Shape("hold", r"Job <job> put on hold: <reason>", "Job 12.0 put on hold: via condor_hold (by user alice)", "error"),
    Shape(
        "claim-unanswered",
        r"timed out requesting claim from <address>",
        "timed out requesting claim from <192.0.2.2:1037>",
        "error",
    ),
    Shape(
        "claim-unanswered",
        r"Couldn't send REQUEST_CLAIM to startd at <address>",
        "Couldn't send REQUEST_CLAIM to startd at <192.0.2.2:1037>",
        "error",
    ),
    Shape(
        "claim-unanswered",
        r"Response problem from startd(?: on <address>)?",
        "Response problem from startd on <192.0.2.2:1037> (match x).",
        "error",
    ),
    USER_LOG_FAILED,
    Shape("released", r"Job <job> released from hold", "Job 12.0 released from hold: via condor_release"),
    Shape("aborted", r"Removing job <job>", "Removing job 12.0"),
    Shape("aborted", r"Job <job> aborted: <reason>", "Job 12.0 aborted: via condor_rm (by user alice)"),
    Shape("marked-idle", r"Marked job <job> as IDLE", "Marked job 12.0 as IDLE"),
    Shape(
        "keep-claim",
        r"Job <job> requested to keep this claim idle for next job for <count>",
        "Job 12.0 requested to keep this claim idle for next job for 1200 seconds",
    ),
    Shape("start-delay", r"start next job after <count> sec", "start next job after 2 sec, JobsThisBurst 0"),
    Shape(
        "too-many-running",
        r"Preempting <count> jobs due to MAX_JOBS_RUNNING change",
        "Preempting 1 jobs due to MAX_JOBS_RUNNING change",
    ),
    Shape(
        "vacate-sent",
        r"Sent vacate command to <address> for job <job>",
        "Sent vacate command to <192.0.2.2:9618> for job 12.0",
    ),
    Shape(
        "submit-refused",
        r"New(?:Proc|Cluster)\(\): (?P<name>MAX_JOBS_[A-Z_]{1,20}) exceeded(?: for (?P<owner>[^\s,]+))?, submit failed"
        r"(?:\. +Current total is \d+\. +Limit is <count>)?",
        "NewProc(): MAX_JOBS_PER_OWNER exceeded for bio@example.org, submit failed.  Current total is 9.  Limit is 9.",
        "error",
    ),
    Shape("shadow-limit", r"Reached MAX_JOBS_RUNNING", "Reached MAX_JOBS_RUNNING: no more can run", "error"),
    Shape(
        "shadow-limit",
        r"Swap [Ss]pace (?:[Ee]stimate [Rr]eached|exhausted)",
        "Swap space estimate reached! No more",
        "error",
    ),
    Shape(
        "local-started",
        r"Spawned local starter \(pid <pid>\) for job <job>",
        "Spawned local starter (pid 77) for job 6.0",
    ),
    Shape(
        "local-exit",
        r"Local starter pid <pid> for job <job> exited with status <code>",
        "Local starter pid 77 for job 6.0 exited with status 100",
    ),
    Shape(
        "scheduler-exit",
        r"scheduler universe job \(<job>\) pid <pid> (?:exited with (?:status|code) <code>|died with signal <signal>)",
        "scheduler universe job (9.0) pid 77 exited with status 0",
    ),
    Shape(
        "shadow-signalled",
        r"Sent signal <signal> to \S+ \[pid <pid>\] for job <job>",
        "Sent signal 9 to <192.0.2.2:9618> [pid 410] for job 12.0",
    ),
    Shape(
        "transformed",
        r"TransformOnEvict=(?P<name>\S+) applied to job <job>",
        "TransformOnEvict=RequestMemory applied to job 12.0, skipping other transforms",
    ),
    Shape("cool-down", r"Putting job <job> in cool down", "Putting job 12.0 in cool down."),
    error("missed-start", r"Job <job> missed its deferred execution", "Job 12.0 missed its deferred execution time"),
    error(
        "transfer-detail",
        r"(?P<reason>Shadow for <job> failed to map common files)",
        "Shadow for 12.0 failed to map common files.",
    ),
    error(
        "shadow-not-spawned",
        r"spawnJobHandlerRaw: CreateProcess\((?P<program>[^,]*)",
        "spawnJobHandlerRaw: CreateProcess(/usr/sbin/condor_shadow, condor_shadow -f 12.0) failed",
    ),
    error(
        "credential-failed",
        r"updateGSICred\(\d+\): (?P<reason>failed.* job <job>.*)",
        "updateGSICred(499): failed to read expiration time of updated proxy for job 12.0: unable to read proxy file",
    ),
    error(
        "credential-failed",
        r"(?:\(cid:\d+\) )?(?P<reason>Refresh GSI cred for job <job> failed)",
        "Refresh GSI cred for job 12.0 failed",
    ),
    error(
        "delegation-failed",
        r"Delegation error: <reason>",
        "Delegation error: error:8000000D:system library:BIO_new_file:Permission denied",
    ),
    Shape("shadow-table", r"\.\. Shadow Recs \(<count>/", ".. Shadow Recs (10/10)"),
    Shape(
        "factory-failed",
        r"ERROR: failed to create ClassAd for Job (?P<cluster>\d{1,12})\.(?P<proc>\d{1,9}) : <reason>",
        "ERROR: failed to create ClassAd for Job 2.1 : Submit:-1:Parse error in expression: \n\tRequestCpus = 1+",
        "error",
    ),
    Shape(
        "factory-failed",
        r"Failing Materialize of job (?P<cluster>\d{1,12})\.(?P<proc>\d{1,9}) row=\d+ : <reason>",
        "Failing Materialize of job 2.1 row=0 : Item have empty values",
        "error",
    ),
    Shape(
        "factory-failed",
        r"failed to (?:load job factory|parse submit digest for factory) (?P<cluster>\d{1,12}) (?:: )?<reason>",
        "failed to load job factory 2 submit digest /spool/2/condor_submit.2.digest : No such file or directory",
        "error",
    ),
    UPDATE_FAILED,
    error(
        "spooling-failed",
        r"generalJobFilesWorkerThread\(\): failed to transfer files for job <job>",
        "generalJobFilesWorkerThread(): failed to transfer files for job 12.0",
    ),
    error(
        "factory-refused",
        r"CommitTransaction\(\) failed for cluster (?P<cluster>\d{1,12}) rval=-?\d+ \((?P<reason>(?s:.*))\)",
        "CommitTransaction() failed for cluster 2 rval=-1 (The project has ended)",
    ),
    Shape(
        "materializing",
        r"Trying to Materializing new job (?P<cluster>\d{1,12})\.",
        "Trying to Materializing new job 2.1 step=0 row=1",
    ),
    Shape(
        "transforms-applied",
        r"job_transforms for (?P<cluster>\d{1,12})\.\d+: \d+ considered, \d+ applied \((?P<name>\w[^)]*)\)",
        "job_transforms for 12.0: 2 considered, 1 applied (Site)",
    ),
    Shape(
        "no-transform-applied",
        r"job_transforms for [\d.]+: \d+ considered, \d+ applied \(<none\>",
        "job_transforms for 12.0: 1 considered, 0 applied (<none>)",
    ),
    Shape(
        "parallel-claim-freed",
        r"DedicatedScheduler::deallocMatchRec\(\d",
        "DedicatedScheduler::deallocMatchRec(12.1)",
    ),
    Shape(
        "transform-rule",
        r"JOB_TRANSFORM_(?P<name>\w+) setup as transform rule",
        "JOB_TRANSFORM_Site setup as transform rule #1 :",
    ),
    Shape(
        "factory-paused",
        r"Pausing job factory (?P<cluster>\d{1,12}) (?s:.*?)code=<code>",
        "Pausing job factory 2 job.sub code=1",
    ),
    Shape(
        "factory-resumed",
        r"Attempted to Resume job factory (?P<cluster>\d{1,12}) (?s:.*?)resumed=1",
        "Attempted to Resume job factory 2 job.sub code=1 resumed=1",
    ),
]

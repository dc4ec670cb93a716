"""Every name that a shape or a field may have, as types, so that mypy refuses a misspelt one."""

from typing import Literal, get_args

# fmt: off
ShapeName = Literal[
    # No meaning of its own; and the mark that a view puts where lines were lost.
    "", "gap",
    # Any daemon.
    "authentication-failed", "banner", "banner-pid", "banner-rule", "child-hung", "command", "command-done",
    "command-name", "crash", "disk-full", "exit", "fatal", "own-address", "parent-gone", "permission-denied",
    "platform", "rotation", "shutdown", "unknown-session", "version",
    # The schedd.
    "aborted", "after-match", "birthdate", "claim-refused", "claim-reused", "claim-unanswered", "hold", "keep-claim",
    "local-exit", "local-started", "marked-idle", "match-deleted", "out-of-jobs", "released", "scheduler-exit",
    "sent-release", "shadow-died", "shadow-exception", "shadow-exit", "shadow-hung", "shadow-limit", "shadow-reused",
    "shadow-started", "shadow-table", "start-delay", "too-many-exceptions", "unknown-claim", "user-log-failed",
    "spooling-failed", "submit-refused", "too-many-running", "vacate-sent",
    # The shadow.
    "accepted", "account-failed", "deactivate-failed", "deactivating", "delayed", "evicted", "gave-up",
    "initializing", "lease", "network-error", "output-lost", "put-back", "reconnect-failed", "reconnected",
    "reconnecting", "refused", "reported", "starter-lost", "switching", "terminated", "told-to-stop",
    "lease-wait", "session-rejected",
    "transfer-detail", "transfer-error", "transfer-failed",
    # The startd.
    "activate", "activate-refused", "activated", "alive-refused", "cause", "deactivate", "drain", "global-id",
    "job-id", "match-notice", "matched", "other-job", "owner", "request-accepted", "slot-created", "slot-deleted",
    "starter-exit", "starter-gone", "starter-signalled", "starter-stuck", "state", "unsatisfied", "wrong-claim-id",
    "claim-request", "parallel",
    # The starter.
    "account", "after-exit", "before-banner", "container-failed", "exec", "exec-failed", "finished", "holding",
    "host-out-of-memory", "killing", "lease-over", "output-stuck", "over-memory", "reaped", "removing", "resumed",
    "setup-failed", "shadow-address", "shadow-back", "shadow-lost", "skipped", "spawned", "start-failed",
    "deferred", "dir-skipped", "memory-rlimit", "submit-host", "suspended", "vacate",
    # What ends or prevents a run, in a daemon's line or in the reason of a hold or an eviction.
    "activation-failed", "analysis", "checkpoint-failed", "checkpoint-stop", "complaint", "cool-down",
    "credential-failed", "delegation-failed",
    "docker-create", "hook-failed", "java-failed", "missed-start", "queue-update-failed",
    "sandbox-gone", "script-failed", "shadow-not-spawned", "shadow-signalled", "site-message", "stream-failed",
    "queue-code", "queue-reason", "transfer-stalled", "transformed", "vacate-expired", "wrapper-failed",
    # The master.
    "daemon-died", "daemon-exit", "daemon-started", "daemon-stopped", "exec-self", "obituary-sent", "restarting",
    # A node that takes no jobs, and a factory that makes none.
    "bad-config", "connect-failed", "drain-ended", "execute-unusable", "factory-failed", "factory-paused",
    "factory-resumed", "reconfig", "slot-broken", "slot-too-big", "slots-restored", "token-requested", "turned-off",
    "cron-failed", "program-unusable", "update-failed",
    # Why a job is idle, or was never made.
    "factory-refused", "materializing", "transform-rule", "transforms-applied", "no-transform-applied",
    "parallel-claim-freed",
    # The negotiator.
    "cycle", "rejected",
    # The gridmanager and the job router.
    "bad-route", "batch-refused", "copy-removed", "grid-failed", "grid-found", "grid-lost", "grid-refused",
    "grid-submitted", "no-route", "no-routes", "old-routes",
    "resource-down", "resource-up", "route-failed", "route-reason", "route-table", "routed", "routes-listed",
    # DAGMan, and the files that it reads.
    "dag-appended",
    "dag-argument", "dag-batch-name", "dag-config", "dag-counts", "dag-provisioning", "node-list-end", "node-noop",
    "dag-deferrals", "node-service", "node-submit-output",
    "dag-aborted", "dag-batch", "dag-cleanup", "dag-error", "dag-halted", "dag-input", "dag-outermost", "dag-part",
    "dag-removed", "dag-progress", "dag-size", "dag-unhalted", "node-assigned", "node-declared", "node-event",
    "node-list", "node-listed", "node-listed-error", "node-listed-job", "node-listed-script", "node-premarked",
    "node-retry", "node-script-done", "node-script-failed", "node-script-started",
    "node-script-unstarted", "node-skipped", "node-sub-dag",
    "node-submit-error", "node-submitting", "node-unsubmitted", "post-script", "rescue-used", "rescue-written",
    # Event logs.
    "disconnected", "executing", "node-executing", "node-terminated", "remote-error", "submitted", "transfer",
    # Ads, and a job's error file.
    "epoch-ad", "error-line", "job-ad", "startd-ad",
    # Notes in a mail.
    "backtrace", "dheapmon", "obituary",
]

FieldName = Literal[
    "address", "cluster", "code", "command", "count", "daemon", "desktops", "hold", "host", "how", "input", "job",
    "message", "name", "new", "old", "owner", "peer", "pid", "platform", "proc", "program", "reason", "schedd",
    "sender", "si_code", "signal", "slot", "startd", "starter", "subcode", "uid", "universe", "user", "version",
    "victim", "seconds", "folder", "node", "node_number", "what", "which",
    # Of a hop.
    "copy", "grid_id", "resource", "route",
    # Of the mark that a view puts where lines were lost.
    "since", "until",
]
# fmt: on

FIELD_NAMES = frozenset(get_args(FieldName))


def shapes(*names: ShapeName) -> frozenset[ShapeName]:
    """A set of names to test `record.kind` against. mypy would not check the names in a plain tuple."""
    return frozenset(names)

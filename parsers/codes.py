"""Numbers in words (src/condor_includes/exit.h and condor_holdcodes.h)."""

from __future__ import annotations

import re

# Linux's numbering, whatever this machine is.
_SIGNALS = {
    1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 4: "SIGILL, illegal instruction", 6: "SIGABRT, abort",
    7: "SIGBUS, bus error", 8: "SIGFPE, arithmetic error", 9: "SIGKILL", 10: "SIGUSR1",
    11: "SIGSEGV, segmentation fault", 12: "SIGUSR2", 13: "SIGPIPE, broken pipe", 14: "SIGALRM", 15: "SIGTERM",
    5: "SIGTRAP", 24: "SIGXCPU, CPU time limit", 25: "SIGXFSZ, file size limit", 31: "SIGSYS, bad system call",
}  # fmt: skip
SPOOLING = 16
"""The code of the hold with which every remote submission begins."""
DLL_INIT_FAILED = -1073741502
_WINDOWS = {
    0xC0000005: "access violation",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL is missing",
    0xC000013A: "console closed or interrupted",
    0xC0000142: "a DLL failed to initialise",
}
_SHELL = {126: "the shell's 'cannot execute'", 127: "the shell's 'command not found'"}
SHADOW_STATUSES = {
    4: "a fatal error", 44: "it could not write its log", 100: "the job ended, with any exit code",
    101: "evicted with a checkpoint", 102: "killed on request", 103: "the job dumped core",
    105: "no memory or swap for the shadow", 106: "bad arguments", 107: "the job is to run again",
    108: "the job never started", 109: "the job was not marked as running", 110: "the shadow could not be executed",
    111: "the checkpoint was lost", 112: "the job is to be held", 113: "the job is to be removed",
    114: "start time missed", 115: "the job ended and the claim closes", 116: "reconnection failed",
    117: "common input files failed, and the job is to run again",
    118: "common input files failed, and the job is to be held", 119: "common input files could not be mapped",
}  # fmt: skip
_STARTER_STATUSES = {
    1: "a general failure", 2: "it lost its shadow", 3: "it cleaned up after a fatal error", 4: "a fatal error",
    15: "its disk volume was left behind", 16: "a process could not be killed", 17: "the job asked to break the slot",
    18: "its cgroup was left behind", 44: "it could not write its log", 107: "the job saved a checkpoint",
}  # fmt: skip

FIRST_VACATE_CODE = 1000
"""From here on, a code puts the job back in the queue instead of holding it."""
HOLD_CODES = {
    0: "unspecified", 1: "a user asked", 2: "a Globus error", 3: "the job's hold policy",
    4: "credentials or proxy missing or expired", 5: "the job's policy is undefined",
    6: "the executable could not be started", 7: "cannot open output", 8: "cannot open input",
    9: "cannot open the output stream", 10: "cannot open the input stream", 11: "bad transfer acknowledgement",
    12: "output transfer failed", 13: "input transfer failed", 14: "initial working directory not accessible",
    15: "submitted on hold", 16: "input being spooled", 17: "the job and the shadow do not fit",
    18: "bad transfer go-ahead", 19: "the prepare hook failed", 20: "the deferred start time was missed",
    21: "the machine's policy", 22: "cannot open the event log", 23: "user account not accessible",
    24: "no compatible shadow",
    25: "bad cron settings", 26: "the access point's hold policy", 27: "the access point's policy is undefined",
    28: "glexec could not give the sandbox to the user", 29: "privsep could not give the sandbox to the user",
    30: "glexec could not take the sandbox back", 31: "privsep could not take the sandbox back",
    32: "input too large", 33: "output too large", 34: "out of resources", 35: "invalid Docker image",
    36: "checkpoint failed", 37: "an error in the EC2 request", 38: "an internal EC2 error",
    39: "an error in the EC2 configuration", 40: "no connection to EC2", 41: "an EC2 server error",
    42: "the EC2 instance may be lost", 43: "pre script failed", 44: "post script failed",
    45: "Singularity test failed", 46: "allowed job duration exceeded", 47: "allowed execute duration exceeded",
    48: "the shadow's prepare hook failed", 49: "cannot switch primary group",
    1000: "the job's vacate policy", 1001: "the access point's vacate policy", 1002: "shadow exception",
    1003: "the job did not start", 1004: "a user vacated it", 1005: "unspecified interruption",
    1006: "the claim could not be activated", 1007: "starter error", 1008: "reconnection failed",
    1009: "claim deactivated", 1010: "a vacate command", 1011: "PREEMPT", 1012: "a fatal error in the startd",
    1013: "the startd shut down", 1014: "draining", 1015: "slots were merged", 1016: "the machine hibernated",
    1017: "claim released", 1018: "preempted by rank", 1019: "preempted by user priority",
    1020: "virtual machine error", 1021: "container error", 1022: "the schedd vacated it", 1023: "the job was removed",
    1024: "scratch directory error", 1025: "it saved a checkpoint as its claim ended",
    1026: "the job's ad lacks what the startd needs", 1027: "the slot does not match the job",
    1028: "the slot was still cleaning up", 1029: "the claim was past CLAIM_WORKLIFE", 1030: "the claim was preempted",
    1031: "the slot is broken", 1032: "the slot was not idle", 1033: "the slot was not claimed",
    1034: "the startd did not know the claim", 1035: "the claim was used up", 1036: "the slot is unhealthy",
    1037: "the startd moved to another schedd",
}  # fmt: skip


def _explained(number: str, words: str | None) -> str:
    return f"{number} ({words})" if words else number


def _windows(status: int) -> str | None:
    unsigned = status % 2**32
    return f"0x{unsigned:08X}, {_WINDOWS.get(unsigned, 'a Windows status')}" if unsigned >= 0xC0000000 else None


def signal_text(signal: int) -> str:
    return _explained(f"signal {signal}", _SIGNALS.get(signal) or _windows(signal))


def signal_name(signal: int) -> str:
    return _SIGNALS.get(signal, f"signal {signal}").partition(",")[0]


def exit_text(code: int) -> str:
    wrapped = _SIGNALS.get(code - 128)
    words = _SHELL.get(code) or _windows(code) or (f"a shell's report of {wrapped}" if wrapped else None)
    return _explained(f"status {code}", words)


def shadow_text(status: int) -> str:
    return _explained(f"status {status}", SHADOW_STATUSES.get(status) or _windows(status))


def starter_text(status: int) -> str:
    return _explained(f"status {status}", _STARTER_STATUSES.get(status) or _windows(status))


def is_by_condor_hold(reason: str) -> bool:
    """SchedLog gives no code. The schedd ends the reason with the user's name, also after one given with -reason."""
    return reason.startswith("via condor_hold") or bool(re.search(r"\(by user [^\s()]+\)$", reason))


def hold_text(code: int, reason: str = "") -> str:
    # Before a shadow rewords the reason, these two mean the receiver and the sender, whichever way the files go.
    if code in (12, 13) and reason and not reason.startswith("Transfer "):
        return _explained(f"hold code {code}", "a file transfer failed")
    family = "hold" if code < FIRST_VACATE_CODE else "vacate"
    return _explained(f"{family} code {code}", HOLD_CODES.get(code))

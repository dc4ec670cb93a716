"""Numbers in words (src/condor_includes/exit.h and condor_holdcodes.h)."""

from __future__ import annotations

# Linux's numbering, whatever this machine is.
_SIGNALS = {
    1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 4: "SIGILL, illegal instruction", 6: "SIGABRT, abort",
    7: "SIGBUS, bus error", 8: "SIGFPE, arithmetic error", 9: "SIGKILL", 10: "SIGUSR1",
    11: "SIGSEGV, segmentation fault", 12: "SIGUSR2", 13: "SIGPIPE, broken pipe", 14: "SIGALRM", 15: "SIGTERM",
    24: "SIGXCPU, CPU time limit", 25: "SIGXFSZ, file size limit",
}  # fmt: skip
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
    105: "no memory for the shadow", 106: "bad arguments", 107: "the job is to run again", 108: "the job never started",
    112: "the job is to be held", 113: "the job is to be removed", 114: "start time missed",
    115: "the job ended and the claim closes", 116: "reconnection failed",
}  # fmt: skip
_HOLDS = {
    0: "unspecified", 1: "a user asked", 3: "the job's hold policy", 4: "bad credential", 5: "job policy undefined",
    6: "the executable could not be started", 7: "cannot open output", 8: "cannot open input",
    9: "cannot open the output stream", 10: "cannot open the input stream", 11: "bad transfer acknowledgement",
    12: "receiving files failed", 13: "sending files failed", 14: "working directory not accessible",
    15: "submitted on hold", 16: "input being spooled", 18: "bad transfer go-ahead", 19: "prepare hook failed",
    20: "start time missed", 21: "the startd's policy", 22: "cannot open the event log",
    23: "user account not accessible", 24: "no compatible shadow", 25: "bad cron settings",
    26: "the system's hold policy", 27: "system policy undefined", 32: "input too large", 33: "output too large",
    34: "out of resources", 35: "invalid Docker image", 36: "checkpoint failed", 43: "pre script failed",
    44: "post script failed", 45: "Singularity test failed", 46: "allowed job duration exceeded",
    47: "allowed execute duration exceeded", 48: "the shadow's prepare hook failed", 49: "cannot switch group",
    1000: "the job's vacate policy", 1001: "the system's vacate policy", 1002: "shadow exception",
    1004: "a user vacated it", 1007: "starter error", 1008: "reconnection failed", 1009: "claim deactivated",
    1010: "a vacate command", 1011: "PREEMPT", 1012: "a fatal error in the startd", 1013: "the startd shut down",
    1014: "draining", 1017: "claim released", 1018: "preempted by rank", 1019: "preempted by user priority",
    1021: "container error", 1022: "the schedd vacated it", 1024: "scratch directory error",
}  # fmt: skip


def _explained(number: str, words: str | None) -> str:
    return f"{number} ({words})" if words else number


def _windows(status: int) -> str | None:
    unsigned = status % 2**32
    return f"0x{unsigned:08X}, {_WINDOWS.get(unsigned, 'a Windows status')}" if unsigned >= 0xC0000000 else None


def signal_text(signal: int) -> str:
    return _explained(f"signal {signal}", _SIGNALS.get(signal) or _windows(signal))


def exit_text(code: int) -> str:
    wrapped = _SIGNALS.get(code - 128)
    words = _SHELL.get(code) or _windows(code) or (f"a shell's report of {wrapped}" if wrapped else None)
    return _explained(f"status {code}", words)


def shadow_text(status: int) -> str:
    return _explained(f"status {status}", SHADOW_STATUSES.get(status) or _windows(status))


def hold_text(code: int) -> str:
    return _explained(f"{'hold' if code < 1000 else 'vacate'} code {code}", _HOLDS.get(code))

"""One HTCondor on this machine: its knobs, its schedds and its tools. An HTCondor-CE is a second one."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import islice
from typing import Any, Dict, Iterator, List, Sequence

CE_CONFIG = "/etc/condor-ce/condor_config"
_LOG_KNOB = re.compile(r"(?:(\w+)\.)?(SCHEDD|SHADOW|STARTD|STARTER|MASTER|NEGOTIATOR|COLLECTOR|EVENT)_LOG$")
REPORTED_KNOBS = (
    "DEBUG_TIME_FORMAT",
    "MAX_JOBS_RUNNING",
    "JOB_START_DELAY",
    "COLLECTOR_HOST",
    "DAEMON_LIST",
    "EXECUTE",
    "FLOCK_TO",
    "MEMORY",
    "NUM_CPUS",
    "SPOOL",
    "UPDATE_INTERVAL",
)
POLICY_KNOBS = ("START", "RANK", "PREEMPT", "WANT_HOLD")
_KNOBS = r"LOG$|^(S?BIN|LOG_TO_SYSLOG|FULL_HOSTNAME|IPV?[46]?_ADDRESS|{})$".format(
    "|".join(REPORTED_KNOBS + POLICY_KNOBS)
)
_CONFIG_ERROR = re.compile(r"Configuration Error Line (\d+) while reading \w+ \w+ (/\S+)")
_USUAL_DAEMONS = {"MASTER", "SCHEDD", "STARTD", "COLLECTOR", "NEGOTIATOR", "SHARED_PORT", "KBDD", "CREDD", "JOB_ROUTER"}
_SECONDS = 10


class CondorConfig:
    """`environment` chooses the HTCondor, by CONDOR_CONFIG. Without condor_config_val there are no knobs."""

    def __init__(self, environment: Dict[str, str]) -> None:
        # The old summary of condor_q has no line for the whole queue.
        self._environment = dict(environment, _CONDOR_CONDOR_Q_SHOW_OLD_SUMMARY="false")
        self.is_ce = environment.get("CONDOR_CONFIG") == CE_CONFIG
        self.error: Dict[str, Any] = {}
        """What the survey says of a configuration that HTCondor cannot read."""
        self.knobs = self._dump(_KNOBS)
        if not self.knobs:  # old versions cannot expand a dump
            self.knobs = {"LOG": self._value("LOG")}
        folders = [environment.get("PATH"), self.knobs.get("BIN"), self.knobs.get("SBIN")]
        self._environment["PATH"] = os.pathsep.join(filter(None, folders))
        self.log_folder = _slashed(self.knobs.get("LOG", ""))
        self.logs = {
            _slashed(path): knob for knob, path in self.knobs.items() if _LOG_KNOB.match(knob) and os.path.isabs(path)
        }
        """The logs that knobs name, by path, each with its knob."""
        self.second_schedds = self._second_schedds()

    def logs_in(self, folder: str) -> Dict[str, str]:
        """Those of `logs` that lie in this folder, under this spelling of its path."""
        return {
            folder + "/" + os.path.basename(path): knob
            for path, knob in self.logs.items()
            if _is_same(os.path.dirname(path), folder)
        }

    def logs_to(self, folder: str) -> bool:
        return _is_same(self.log_folder, folder) or bool(self.logs_in(folder))

    def has_run(self) -> bool:
        return os.path.exists(self.knobs.get("MASTER_LOG") or self.log_folder + "/MasterLog")

    def syslog_knobs(self) -> List[str]:
        if self.knobs.get("LOG_TO_SYSLOG", "").lower() == "true":
            return ["LOG_TO_SYSLOG"]
        return [knob for knob, value in self.knobs.items() if _LOG_KNOB.match(knob) and value == "SYSLOG"]

    def _second_schedds(self) -> List[Dict[str, str]]:
        """The master starts one under any name in DAEMON_LIST whose program is condor_schedd (masterDaemon.cpp)."""
        daemons = sorted(set(re.findall(r"\w+", self.knobs.get("DAEMON_LIST", "").upper())) - _USUAL_DAEMONS)
        knobs = self._dump("^({})(_ARGS)?$".format("|".join(daemons))) if daemons else {}
        schedds = []
        for daemon in daemons:
            if "condor_schedd" in os.path.basename(knobs.get(daemon, "")):
                schedds.append(self._second_schedd(daemon, knobs.get(daemon + "_ARGS", "")))
        return schedds

    def _second_schedd(self, daemon: str, arguments: str) -> Dict[str, str]:
        options = dict(re.findall(r"(-local-name|-n)\w* +([^\s\"']+)", arguments))
        local_name = options.get("-local-name", daemon)
        as_that_schedd = ["-local-name", local_name, "-subsystem", "SCHEDD"]
        # With no log of its own, SCHEDD_2 writes Schedd2Log (dprintf_config.cpp).
        usual_log = "{}/{}Log".format(self.log_folder, "".join(word.capitalize() for word in local_name.split("_")))
        log = _slashed(self._value(local_name + ".SCHEDD_LOG", as_that_schedd)) or usual_log
        self.logs[log] = "SCHEDD_LOG"
        name = options.get("-n") or self._value("SCHEDD_NAME", as_that_schedd) or local_name
        if "@" not in name:
            name += "@" + self.knobs.get("FULL_HOSTNAME", "")
        return {"name": name, "local_name": local_name, "log": os.path.basename(log)}

    def _dump(self, pattern: str) -> Dict[str, str]:
        output = self._value(pattern, ["-expand", "-dump"])
        return {name.upper(): value.strip() for name, value in re.findall(r"(?m)^([\w.]+) = (.*)", output)}

    def _value(self, knob: str, options: Sequence[str] = ()) -> str:
        try:
            return self.run(["condor_config_val", *options, knob], _SECONDS).strip()
        except OSError as failure:
            self.error = _config_error(str(failure))
            return ""

    def has(self, tool: str) -> bool:
        return bool(shutil.which(tool, path=self._environment.get("PATH")))

    def run(self, argv: List[str], seconds: float) -> str:
        program = shutil.which(argv[0], path=self._environment.get("PATH"))
        if not program:
            raise FileNotFoundError("{} is not on the PATH".format(argv[0]))
        pipes: Dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        try:
            done = subprocess.run([program, *argv[1:]], env=self._environment, timeout=seconds, **pipes)
        except subprocess.TimeoutExpired:
            raise TimeoutError("{} did not answer within {:g} s".format(argv[0], seconds)) from None
        if done.returncode:
            complaint = " ".join((done.stderr or done.stdout).decode("utf-8", "replace").split())
            raise OSError("{} failed: {}".format(argv[0], complaint[:200]))
        return str(done.stdout.decode("utf-8", "replace"))


def _is_same(one: str, other: str) -> bool:
    return bool(one) and os.path.realpath(one) == os.path.realpath(other)


def _slashed(path: str) -> str:
    return os.path.normpath(path).replace("\\", "/") if path else ""


def _config_error(complaint: str) -> Dict[str, Any]:
    """The line of the machine's configuration that condor_config_val refused, and when its file last changed."""
    found = _CONFIG_ERROR.search(complaint)
    if not found or "/.condor/" in found.group(2):  # the user's own file, which no daemon reads
        return {}
    number, path = int(found.group(1)), found.group(2)
    try:
        with open(path, errors="replace") as file:
            line = next(islice(file, max(number - 1, 0), None), "").strip()
        changed = os.stat(path).st_mtime
    except OSError:
        return {}  # it is only this user who cannot read it
    error = "line {} of {} is not valid".format(number, path)
    return {"config_error": '{} ("{}")'.format(error, line[:120]) if line else error, "config_changed": changed}


def personal_condor() -> Dict[str, str]:
    """CONDOR_CONFIG and PATH of a condor_master of this user's, which an SSH command's shell does not set."""
    for variables in _own_masters():
        if "CONDOR_CONFIG" in variables and not os.path.exists(variables["CONDOR_CONFIG"]):
            continue  # it runs in a container
        # A master finds its programs by its knobs, so the tools may be only on the login's PATH.
        variables["PATH"] = os.pathsep.join(filter(None, [variables.get("PATH"), os.environ.get("PATH")]))
        return variables
    return {}


def _own_masters() -> Iterator[Dict[str, str]]:
    for pid in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else []):
        process = "/proc/" + pid
        with suppress(OSError):
            if os.stat(process).st_uid == os.getuid() and _text(process + "/comm") == "condor_master\n":
                yield dict(re.findall("(?:^|\0)(CONDOR_CONFIG|PATH)=([^\0]*)", _text(process + "/environ")))


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())

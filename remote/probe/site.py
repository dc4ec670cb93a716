"""What a host says of itself: where its logs are, its zone, its names."""

import os
import re
import shutil
import subprocess
import sys
import time
from itertools import islice
from typing import Any, Dict, List, Optional, Tuple

from .disk import Disk
from .owned import read_owned

USUAL_FOLDERS = ("/var/log/condor", "/var/lib/condor/log", "/home/condor/log", "C:/condor/log")
_REPORTED_KNOBS = ("DEBUG_TIME_FORMAT", "MAX_JOBS_RUNNING", "JOB_START_DELAY", "COLLECTOR_HOST", "DAEMON_LIST")
_KNOBS = r"LOG$|^(S?BIN|LOG_TO_SYSLOG|FULL_HOSTNAME|IPV?[46]?_ADDRESS|{})$".format("|".join(_REPORTED_KNOBS))
_CONFIG_ERROR = re.compile(r"Configuration Error Line (\d+) while reading \w+ \w+ (/\S+)")
_LOG_KNOB = re.compile(r"(?:(\w+)\.)?(SCHEDD|SHADOW|STARTD|STARTER|MASTER|NEGOTIATOR|COLLECTOR|EVENT)_LOG$")
_QUERY_TOOLS = ("condor_q", "condor_status", "condor_history", "condor_fetchlog")


def zone_changes(now: float) -> List[List[int]]:
    """[since when, seconds east of UTC] in this process's zone, from three years back to one ahead."""
    week = 7 * 86400
    start = int(now) - 157 * week
    changes = [[0, time.localtime(start).tm_gmtoff]]
    for high in range(start, start + 210 * week, week):
        if time.localtime(high).tm_gmtoff != changes[-1][1]:
            low = high - week
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if time.localtime(middle).tm_gmtoff == changes[-1][1] else (low, middle)
            changes.append([high, time.localtime(high).tm_gmtoff])
    return changes


class Site:
    """Folders of logs. A subclass knows how to find them."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.folders: List[str] = []
        """Every file here with `Log` in its name is a log."""
        self.named: Dict[str, str] = {}
        """Other logs, by path, each with its knob or kind."""

    def now(self) -> float:
        return time.time()

    def survey(self) -> Dict[str, Any]:
        raise NotImplementedError

    def processes(self) -> Optional[List[List[Any]]]:
        return None

    def run(self, argv: List[str], seconds: float) -> str:
        raise OSError("HTCondor's tools cannot be run here")

    def read_owned(self, wanted: Dict[str, Any]) -> Tuple[Dict[str, Any], bytes]:
        return {"error": "its owner cannot be checked without Python on the host"}, b""

    def pick_folder(self, candidates: List[str]) -> None:
        """The first that exists, even if it cannot be read: that is then the error to report."""
        for folder in candidates:
            try:
                self.disk.scan(folder)
            except FileNotFoundError:
                continue
            except OSError:
                pass
            self.folders = [folder]
            return


class Machine(Site):
    """The machine this runs on."""

    def __init__(self, folder: Optional[str]) -> None:
        super().__init__(Disk())
        self._folder = folder
        self._environment = dict(os.environ)
        self._config_error: Dict[str, Any] = {}

    def survey(self) -> Dict[str, Any]:
        knobs = self._knobs()
        syslog = [knob for knob, value in knobs.items() if _LOG_KNOB.match(knob) and value == "SYSLOG"]
        if knobs.get("LOG_TO_SYSLOG", "").lower() == "true":
            syslog = ["LOG_TO_SYSLOG"]
        if self._folder:
            self.folders = [self._folder.rstrip("/") or "/"]
        else:
            self.pick_folder(list(filter(None, [knobs.get("LOG", "").replace("\\", "/").rstrip("/"), *USUAL_FOLDERS])))
            paths = {knob: os.path.normpath(value).replace("\\", "/") for knob, value in knobs.items()}
            self.named = {path: knob for knob, path in paths.items() if _LOG_KNOB.match(knob) and os.path.isabs(path)}
        names = [knobs.get(knob) for knob in ("FULL_HOSTNAME", "IP_ADDRESS", "IPV4_ADDRESS", "IPV6_ADDRESS")]
        own_logs = bool(self._config_error) or knobs.get("LOG", "").rstrip("/") in self.folders
        return {
            **self._config_error,
            # With hidepid, or in a folder of another machine's logs, a daemon that is not seen may still run.
            "sees_daemons": own_logs and os.access("/proc/1/stat", os.R_OK),
            "names": [name for name in names if name],
            "zone": zone_changes(self.now()),
            "windows": os.name == "nt",
            "syslog": syslog,
            "knobs": {k: knobs[k] for k in _REPORTED_KNOBS if k in knobs},
            "reader": "Python {}.{}".format(*sys.version_info),
        }

    def _knobs(self) -> Dict[str, str]:
        if "CONDOR_CONFIG" not in self._environment and not os.path.isdir(USUAL_FOLDERS[0]):
            self._environment.update(_personal_condor())
        for arguments in ["-expand", "-dump", _KNOBS], ["LOG"]:  # old versions know no -expand
            try:
                output = self._call(["condor_config_val", *arguments], 10)
            except OSError as failure:
                self._config_error = _config_error(str(failure))
                continue
            knobs = {name.upper(): value.strip() for name, value in re.findall(r"(?m)^([\w.]+) = (.*)", output)}
            folders = [self._environment.get("PATH"), knobs.get("BIN"), knobs.get("SBIN")]
            self._environment["PATH"] = os.pathsep.join(filter(None, folders))
            if knobs or arguments == ["LOG"]:
                return knobs or {"LOG": output.strip()}
        return {}

    def processes(self) -> Optional[List[List[Any]]]:
        from .processes import condor_processes

        return condor_processes()

    def run(self, argv: List[str], seconds: float) -> str:
        if argv[0] not in _QUERY_TOOLS:
            raise OSError("{} is not one of HTCondor's query tools".format(argv[0]))
        return self._call(argv, seconds)

    def read_owned(self, wanted: Dict[str, Any]) -> Tuple[Dict[str, Any], bytes]:
        return read_owned(wanted)

    def _call(self, argv: List[str], seconds: float) -> str:
        program = shutil.which(argv[0], path=self._environment.get("PATH"))
        if not program:
            raise OSError("{} is not on the PATH".format(argv[0]))
        pipes: Dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        try:
            done = subprocess.run([program, *argv[1:]], env=self._environment, timeout=seconds, **pipes)
        except subprocess.TimeoutExpired:
            raise OSError("{} did not answer within {:g} s".format(argv[0], seconds)) from None
        if done.returncode:
            complaint = " ".join((done.stderr or done.stdout).decode("utf-8", "replace").split())
            raise OSError("{} failed: {}".format(argv[0], complaint[:200]))
        return str(done.stdout.decode("utf-8", "replace"))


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


def _personal_condor() -> Dict[str, str]:
    """CONDOR_CONFIG and PATH of a condor_master of this user's, which an SSH command's shell does not set."""
    for pid in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else []):
        try:
            if os.stat("/proc/" + pid).st_uid != os.getuid():
                continue
            with open("/proc/{}/comm".format(pid)) as comm:
                if comm.read().strip() != "condor_master":
                    continue
            with open("/proc/{}/environ".format(pid), errors="replace") as environ:
                return dict(re.findall("(?:^|\0)(CONDOR_CONFIG|PATH)=([^\0]*)", environ.read()))
        except OSError:
            continue
    return {}

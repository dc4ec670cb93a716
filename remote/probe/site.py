"""What a host says of itself: where its logs are, its zone, its names."""

import os
import re
import sys
import time
from typing import Any, Dict, List, Optional, Tuple

from .config import CE_CONFIG, POLICY_KNOBS, REPORTED_KNOBS, CondorConfig, personal_condor
from .disk import Disk

USUAL_FOLDERS = ("/var/log/condor", "/var/lib/condor/log", "/home/condor/log", "/pilot/log", "C:/condor/log")
_QUERY_TOOLS = ("condor_q", "condor_status", "condor_history", "condor_fetchlog")
_WHOSE = ("-pool", "-name", "-master", "-schedd", "-startd", "-collector", "-negotiator")
_READING_OPTIONS = {  # with other options, these tools can set knobs and priorities
    "condor_config_val": (*_WHOSE, "-dump", "-expand", "-verbose", "-summary", "-evaluate"),
    "condor_userprio": ("-pool", "-name", "-long", "-modular", "-allusers", "-quotas", "-constraint", "-af", "-af:t"),
    "condor_qusers": ("-name", "-constraint", "-af:t"),
    "df": ("-Pk",),
    "findmnt": ("-n", "-o", "-T"),
}


def _only_reads(argv: List[str]) -> bool:
    if argv[0] in _READING_OPTIONS:
        return all(word in _READING_OPTIONS[argv[0]] for word in argv[1:] if word.startswith("-"))
    return argv[0] in _QUERY_TOOLS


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

    def look_for_logs(self) -> None:
        """Add to `named` those that have appeared, where no pattern of names would find them."""

    def processes(self) -> Optional[List[List[Any]]]:
        return None

    def run(self, argv: List[str], seconds: float) -> str:
        raise PermissionError("HTCondor's tools cannot be run here")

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


def _has_logs(folder: str) -> bool:
    try:
        return any(re.match(r"\w*Log\b", name) for name in Disk().scan(folder))
    except OSError:
        return False


def _as_log_host(folder: str) -> Dict[str, bool]:
    """Nothing for a folder that is just one machine's own."""
    try:
        paths = [folder + "/" + name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return {}
    own_logs = _has_logs(folder)
    is_log_host = any(map(_has_logs, paths)) if own_logs else bool(paths)
    return {"log_host": True, "own_logs": own_logs} if is_log_host else {}


class Machine(Site):
    """The machine this runs on."""

    def __init__(self, folder: Optional[str]) -> None:
        super().__init__(Disk())
        self._folder = (folder.rstrip("/") or "/") if folder else None
        self._config: Optional[CondorConfig] = None

    def survey(self) -> Dict[str, Any]:
        config, ce_folder = self._choose_config()
        self._config = config
        if self._folder:
            self.folders = [self._folder]
            self.named = config.logs_in(self._folder)
        else:
            self.pick_folder(list(filter(None, [config.log_folder, *USUAL_FOLDERS])))
            self.named = dict(config.logs)
        names = [config.knobs.get(knob) for knob in ("FULL_HOSTNAME", "IP_ADDRESS", "IPV4_ADDRESS", "IPV6_ADDRESS")]
        own_logs = bool(config.error) or any(map(config.logs_to, self.folders))
        return {
            **config.error,
            **(_as_log_host(self._folder) if self._folder and not own_logs else {}),
            # With hidepid, or in a folder of another machine's logs, a daemon that is not seen may still run.
            "sees_daemons": own_logs and os.access("/proc/1/stat", os.R_OK),
            "names": [name for name in names if name],
            "zone": zone_changes(self.now()),
            "tools": config.has("condor_q") and (own_logs or not config.log_folder),
            "windows": os.name == "nt",
            "syslog": config.syslog_knobs(),
            "knobs": {knob: config.knobs[knob] for knob in REPORTED_KNOBS if knob in config.knobs},
            "policy": {knob: config.knobs[knob] for knob in POLICY_KNOBS if knob in config.knobs and own_logs},
            "second_schedds": config.second_schedds if own_logs else [],
            "is_ce": config.is_ce,
            "ce_folder": ce_folder,
            "reader": "Python {}.{}".format(*sys.version_info),
        }

    def _choose_config(self) -> Tuple[CondorConfig, str]:
        """The HTCondor whose logs are read, and the log folder of an HTCondor-CE that is not read."""
        environment = dict(os.environ)
        if "CONDOR_CONFIG" not in environment and not os.path.isdir(USUAL_FOLDERS[0]):
            environment.update(personal_condor())
        usual = CondorConfig(environment)
        if usual.is_ce or not os.path.exists(CE_CONFIG):
            return usual, ""
        entry_point = CondorConfig(dict(environment, CONDOR_CONFIG=CE_CONFIG))
        if self._folder:
            return (entry_point if entry_point.logs_to(self._folder) else usual), ""
        if not entry_point.has_run():
            return usual, ""
        # In front of another batch system, the CE is the only HTCondor that runs.
        return (usual, entry_point.log_folder) if usual.has_run() else (entry_point, "")

    def processes(self) -> Optional[List[List[Any]]]:
        from .processes import condor_processes

        return condor_processes()

    def run(self, argv: List[str], seconds: float) -> str:
        if not _only_reads(argv):
            raise PermissionError("{} is not one of HTCondor's query tools".format(argv[0]))
        config = self._config or self._choose_config()[0]
        if self._folder and config.log_folder and not config.logs_to(self._folder):
            # Its schedd would answer about another job with the same id.
            raise PermissionError(
                "{} was not asked, because HTCondor there logs to {}".format(argv[0], config.log_folder)
            )
        return config.run(argv, seconds)

    def read_owned(self, wanted: Dict[str, Any]) -> Tuple[Dict[str, Any], bytes]:
        from .owned import read_owned

        return read_owned(wanted)

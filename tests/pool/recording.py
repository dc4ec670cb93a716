"""Copying a pool's logs, process lists and truth into a folder."""

import json
import shutil
import sys
import time
from pathlib import Path

from tests.pool.host_files import CONDOR_CONFIG
from tests.pool.hosts import disk, on, read, require_up
from tests.pool.topology import HOSTS, SITE
from tests.pool.truth import truth
from tests.pool.util import iso, write

PS = "ps -ww -eo pid,ppid,user:16,stat,lstart,etimes,pcpu,rss,args"


def record(out):
    require_up()
    if out.exists() and any(out.iterdir()):
        sys.exit(f"pool: {out} is not empty")
    for role, h in HOSTS.items():
        folder, files = out / h["name"], {}
        write(folder / "ps.txt", on(role, "exec " + PS))
        for log in sorted(disk(role, h["log"]).iterdir()):
            if log.is_file() and "Log" in log.name and not log.name.startswith("ProcLog"):
                stat = Path(shutil.copy2(log, folder)).stat()
                files[log.name] = {"mtime": iso(stat.st_mtime), "size": stat.st_size}
        write(
            folder / "host.json",
            json.dumps(
                {
                    "hostname": h["fqdn"],
                    "role": role,
                    "addresses": [h["ip"]],
                    "tz": h["tz"],
                    "utc_offset": on(role, "date +%:z").strip(),
                    "log_dir": h["log"],
                    "log_settings": h["config"],
                    "condor_version": on(role, "condor_version").split()[1],
                    "recorded_at": iso(time.time()),
                    "ps_command": PS,
                    "files": files,
                },
                indent=1,
            )
            + "\n",
        )
        write(out / "evidence" / h["name"] / "condor_config.txt", read(role, CONDOR_CONFIG))
        if testimony := read(role, "/var/local/witness"):
            write(out / "evidence" / h["name"] / "witness.txt", testimony)
    write(
        out / "evidence/condor_status.txt", on("cm", "condor_status -af:h Name State Activity RemoteUser GlobalJobId")
    )
    write(out / "evidence/site.json", json.dumps(SITE, indent=1) + "\n")
    found = truth(out / "evidence")
    write(out / "truth.json", json.dumps(found, indent=1) + "\n")
    print(f"{out}: {len(found['jobs'])} jobs, {len(found['incidents'])} incidents")

"""`python -m tests.installed COMMAND`: an installed condortop runs the demo, the screen and a trace over SSH."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.logs import write
from tests.support.runs import Logs
from tests.support.sshd import Sshd


def main(command, scratch):
    def jobs(*args):
        return json.loads(subprocess.check_output([command, *map(str, args), "--json"], cwd=scratch))["jobs"]

    def tmux(*args):
        return subprocess.check_output(["tmux", "-S", scratch / "tmux", *args], cwd=scratch, text=True)

    assert len(jobs("--demo", "--job", "ap1#18.0")[0]["attempts"]) == 2
    logs = Logs()
    logs.run("12.0", 1, 10, code=3)
    write(scratch, logs.files)
    with Sshd(scratch) as sshd:
        (job,) = jobs("-F", sshd.config, f"ap1:{scratch}/ap1", f"ep1:{scratch}/ep1", "--job", "12.0")
    assert {line["log"] for line in job["lines"]} == {"SchedLog", "ShadowLog", "StartLog", "StarterLog"}
    tmux("new-session", "-d", "-x", "120", "-y", "40", shlex.join([command, "--demo"]))
    try:
        deadline = time.monotonic() + 60
        while "black hole" not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.2)
    finally:
        tmux("kill-server")
    print("the installed command works")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))

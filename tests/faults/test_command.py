"""`condortop --json --follow` as a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.faults.rig import number, runs
from tests.ssh.helpers import eventually
from tests.support.processes import has_ended

pytestmark = pytest.mark.slow

CONDORTOP = Path(sys.executable).with_name("condortop")


@contextmanager
def following(machine, transport, *focus):
    """Gives the process, and a function that waits for the last line and gives all that were printed."""
    path = machine.folder / "printed"
    command = [CONDORTOP, machine.spec, "-F", machine.config, "--transport", transport, "--json", "--follow"]

    def printed():
        last = f" line {machine.log.count - 1} ".encode()
        with open(path, "rb") as file:
            assert eventually(lambda: last in os.pread(file.fileno(), 9000, max(path.stat().st_size - 9000, 0)), 120)
        objects = map(json.loads, path.read_text().split("\n")[:-1])
        return [each for each in objects if "text" in each or each["type"] == "gap"]

    with open(path, "wb") as output:
        process = subprocess.Popen(
            [*command, *(focus or ["--slot", "slot1@ep1"])], stdout=output, stdin=subprocess.DEVNULL
        )
    try:
        assert len(printed()) == machine.log.count
        yield process, printed
    finally:
        process.kill()
        process.wait()


def numbers(objects):
    return [number(each["text"].replace("(7.0) (41)", "slot1")) if "text" in each else "gap" for each in objects]


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
def test_a_flood_with_rotations_and_a_cut_loses_nothing(machines, transport):
    machine = machines()
    with following(machine, transport) as (_, printed):
        began = time.monotonic()
        for tick in range(1, 16):
            machine.log.write(10_000)
            time.sleep(max(began + tick / 10 - time.monotonic(), 0))
            if tick % 4 == 0:
                machine.log.rotate(keep_all=True)
            if tick == 10:
                machine.relay.cut()
        assert runs(numbers(printed())) == [(None, 0), (150_019, None)]


@pytest.mark.parametrize("about", ["slot", "job"])
def test_a_gap_is_an_object_with_its_span(machines, about):
    machine, focus = machines(), ["--job", "7.0"] * (about == "job")
    log = machine.log
    if focus:
        log.path.unlink()
        log.path, log.count, lines = log.path.with_name("ShadowLog"), 0, log.lines
        log.lines = lambda count: lines(count).replace(b"slot1", b"(7.0) (41)")
        log.write()
    with following(machine, "paramiko", *focus) as (_, printed):
        with machine.paused():
            log.write()
            log.path.unlink()
            log.ahead = 30
            log.write()
        objects = printed()
    assert numbers(objects) == [*range(20), "gap", *range(40, 60)]
    before, gap, after = objects[19:22]
    assert (gap["since"], gap["until"]) == (before["time"], after["time"])


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["exit", "kill"])
def test_no_probe_stays_behind(machines, transport, how):
    machine = machines()
    with following(machine, transport) as (process, _):
        (probe,) = machine.probes()
        started = [probe, *psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(how)
        process.wait(20)
    assert eventually(lambda: all(map(has_ended, started)))

import os
import subprocess
import sys

import pytest

from condortop.core.correlate.processes import ProcessList, samples_of
from condortop.remote.probe import processes as probe
from tests.core.test_processes import STARTD, STARTER, row
from tests.support.logs import read
from tests.support.runs import NOON, Logs


def listed(*listings, step=1):
    """Lists of the processes under the starter, from 100 s after it began."""
    processes = ProcessList("ep1")
    for number, rows in enumerate(listings):
        processes.take([STARTD, STARTER, *rows], NOON + 200 + number * step, 0)
    return processes


def test_a_sample_sums_the_jobs_processes_without_its_starter():
    (samples,) = listed([row(711, 710, 100, cpu=20), row(712, 711, 101, state="R", cpu=30)]).samples.values()
    assert samples.taken == ((NOON + 200, 50, 2000, 2, "RS"),)
    assert (samples.cores(0, NOON + 999), samples.idle_since) == (0.5, None)


def test_the_time_of_a_child_that_ended_counts_once():
    processes = listed([row(711, 710, 100, cpu=1), row(712, 711, 101, cpu=30)], [row(711, 710, 100, cpu=31.5)])
    assert processes.samples[710].cores(NOON + 200, NOON + 201) == 0.5
    assert processes.processes[-1].cpu == 50


def test_an_orphan_still_counts_and_its_end_takes_nothing_back():
    parent = row(711, 710, 100)
    processes = listed([parent, row(712, 711, 101, cpu=5)], [parent, row(712, 1, 101, cpu=6)], [parent])
    assert [sample.cpu_seconds for sample in processes.samples[710].taken] == [5, 6, 6]


def test_since_when_it_is_idle():
    assert listed([row(711, 710, 100, cpu=0.05)]).samples[710].idle_since == NOON + 100
    stalls = listed(*([row(711, 710, 100, cpu=min(100 + second, 120))] for second in range(120))).samples[710]
    assert NOON + 220 <= stalls.idle_since <= NOON + 231


@pytest.mark.parametrize(("step", "most"), [(1, 160), (60, 12)])
def test_a_long_run_keeps_few_samples_and_its_peak(step, most):
    listings = [[row(711, 710, 100, cpu=100 + number * step)] for number in range(3000)]
    listings[500] = [*listings[500], row(712, 711, 101, state="D")]
    samples = listed(*listings, step=step).samples[710]
    assert most // 2 <= len(samples.taken) <= most
    assert [(sample.memory, sample.states) for sample in samples.taken if sample.processes == 2] == [(2000, "DS")]
    assert samples.cores(NOON + 900, NOON + 1000) == pytest.approx(1)


def test_samples_outlast_their_run_and_belong_to_no_other_with_its_pid(tmp_path):
    logs = Logs()
    logs.run("1.0", -900, -800, starter=710)
    logs.run("2.0", 100, starter=710)
    earlier, later = (job.attempts[0] for job in read(tmp_path, logs.files).jobs)
    processes = listed([row(711, 710, 100)])
    processes.take([STARTD], NOON + 300, 0)
    assert samples_of(later, processes.samples).latest.time == NOON + 200
    assert samples_of(earlier, processes.samples) is None


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_probe_counts_children_that_were_never_seen():
    spin = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.2: pass'"
    with subprocess.Popen(
        ["sh", "-c", f"{spin}; echo; read x"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as shell:
        shell.stdout.readline()
        for seen in probe._from_proc(), probe._from_psutil(probe._psutil()):
            (process,) = [each for each in seen if (each.pid, each.ppid) == (shell.pid, os.getpid())]
            assert process.detail()[3] >= 0.15

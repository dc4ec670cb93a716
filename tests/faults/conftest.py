import sys

import pytest

from tests.faults.rig import Machine, NumberedLog, Watch
from tests.support.sshd import available


@pytest.fixture
def machines(tmp_path):
    made = []

    def make(**options):
        if not available():
            pytest.skip("no sshd")
        made.append(Machine(tmp_path / f"machine{len(made)}", **options))
        return made[-1]

    yield make
    for machine in made:
        machine.close()


@pytest.fixture
def watches():
    made = []

    def make(*arguments, **options):
        made.append(Watch(*arguments, **options))
        return made[-1]

    yield make
    for watch in made:
        watch.session.close()


@pytest.fixture
def watching(machines, watches, tmp_path):
    """Gives a machine and a watch that has caught up. `way` is `local`, or a transport with or without `+sftp`."""

    def make(way, **options):
        if way == "local":
            log = NumberedLog(tmp_path / "log" / "StartLog")
            log.write()
            machine, watch = None, watches(log)
        else:
            transport, _, sftp = way.partition("+")
            machine = machines(**{"python": None if sftp else sys.executable} | options)
            watch = watches(machine.log, machine.config, transport)
        assert watch.catch_up() == watch.log.all
        return machine, watch

    return make

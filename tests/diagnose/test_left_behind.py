"""The starter's lines are those of HTCondor 25.14 at D_FULLDEBUG."""

import pytest

from tests.diagnose.helpers import findings, finished, starter


@pytest.mark.parametrize(("folders", "told"), [("tmp out var", ["`out`."]), ("tmp var .condor_creds", [])])
def test_a_folder_that_the_starter_skipped_is_named(tmp_path, folders, told):
    lines = "60 Process exited, pid=81, status=0\n" + "".join(f"60 Skipping dir {name}\n" for name in folders.split())
    found = findings(tmp_path, "1.0", shadow=finished(), starter=starter(lines))
    assert [each.summary.rpartition(": ")[2] for each in found] == told

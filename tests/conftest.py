import os
import signal

import pytest

# A shell's background job starts with SIGINT ignored, and so would every condortop that a test sends Ctrl-C to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_personal_condor(request, monkeypatch):
    """Without CONDOR_CONFIG, a local probe would ask any condor_master that runs here, such as another test's."""
    if not any(map(request.node.get_closest_marker, ("pool", "containers"))):
        monkeypatch.setenv("CONDOR_CONFIG", os.devnull)

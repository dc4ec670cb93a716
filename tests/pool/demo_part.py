"""What the demo's later parts share: each is recorded on a fresh pool, and moved to the time of the first part."""

import json
import re
import tarfile
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from condortop.core.sources.demo import RECORDING
from condortop.core.sources.saved import manifest
from tests.pool.lifecycle import down, up

STAMPS = {r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d": "%m/%d/%y %H:%M:%S", r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S"}
ENDS_AFTER = 140
"""Seconds into the first part at which this one ends. A replay begins just after that."""


def moved(text, seconds):
    """With every stamp, and every count of seconds since 1970 from the last hour, moved by so much."""

    def count(found):
        return str(int(found[0]) + seconds) if abs(int(found[0]) - time.time()) < 3600 else found[0]

    for pattern, form in STAMPS.items():
        for stamp in set(re.findall(pattern, text)):
            text = text.replace(stamp, (datetime.strptime(stamp, form) + timedelta(seconds=seconds)).strftime(form))
    return re.sub(r"\b\d{10}\b", count, text)


def first_part_began():
    with tarfile.open(RECORDING) as archive:
        stamp = archive.extractfile("ap1/MasterLog").read(17).decode()
    return datetime.strptime(stamp + " +0000", "%m/%d/%y %H:%M:%S %z").timestamp()


def write_part(path, hosts, files):
    end = first_part_began() + ENDS_AFTER
    seconds = round(end - max(facts["now"] for facts in hosts.values()))
    with open(path, "wb") as file:
        texts = {name: moved(text, seconds) for name, text in files.items()}
        manifest.write(file, json.loads(moved(json.dumps({"hosts": hosts}), seconds)), texts, end, "xz")


def on_a_fresh_pool(record_part):
    down()
    up()
    try:
        with tempfile.TemporaryDirectory() as folder:
            record_part(Path(folder))
    finally:
        down()

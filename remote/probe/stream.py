"""The probe over a pipe. A request is a line of JSON; a frame is two lengths, JSON, and raw bytes."""

import json
import os
import sys
import threading
import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Dict, Optional

from .protocol import LENGTHS
from .server import Probe
from .site import Machine
from .workers import worker_count

if TYPE_CHECKING:
    from .log_host import LogHostProbes


def encode(header: Dict[str, Any], data: bytes) -> bytes:
    text = json.dumps(header, separators=(",", ":")).encode()
    return LENGTHS.pack(len(text), len(data)) + text + data


def main(folder: Optional[str], marker: str) -> None:
    output, lock = sys.stdout.buffer, threading.Lock()

    def emit(header: Dict[str, Any], data: bytes) -> None:
        frame = encode(header, data)
        with lock:
            try:
                output.write(frame)
                output.flush()
            except OSError:
                os._exit(0)

    @lru_cache(maxsize=None)
    def log_host_probes() -> "LogHostProbes":
        from .log_host import LogHostProbes

        return LogHostProbes(folder or "", emit)

    def listen() -> None:
        try:
            for line in sys.stdin.buffer:
                request = json.loads(line)
                if "site" in request:
                    log_host_probes().take(request)
                else:
                    probe.requests.put(request)
        finally:
            os._exit(0)  # the client is gone; stop even in the middle of a search

    def beat() -> None:
        while True:
            time.sleep(probe.beat_interval)
            probe.beat()

    probe = Probe(Machine(folder), emit)
    probe.workers = worker_count()
    probe.searches_at_low_priority = True  # it may share the host with a schedd
    output.write(marker.encode())  # all that a login shell printed lies before this
    output.flush()
    for task in listen, beat:
        threading.Thread(target=task, daemon=True).start()
    probe.serve()

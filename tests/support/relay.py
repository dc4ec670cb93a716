"""A loopback TCP relay that can slow, freeze or cut the link to a server."""

import queue
import socket
import threading
import time
from contextlib import suppress


class Relay:
    """Reach an Sshd through it with `sshd.client_config(port=relay.port)`. `delay` is in seconds, each way."""

    def __init__(self, server_port, delay=0.0):
        self.delay = delay
        self.bytes_up = self.bytes_down = self.connections = 0
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self._links = []
        self._frozen = False
        self._lock = threading.Lock()
        _spawn(self._accept)

    def freeze(self, new_too=True):
        """Holds all bytes back and closes nothing. Without `new_too`, later connections work."""
        with self._lock:
            self._frozen = new_too
            for _, _, flowing in self._links:
                flowing.clear()

    def thaw(self):
        with self._lock:
            self._frozen = False
            for _, _, flowing in self._links:
                flowing.set()

    def cut(self):
        """Drops the present connections. New ones are accepted."""
        with self._lock:
            links, self._links = self._links, []
        for client, server, flowing in links:
            _hang_up(client)
            _hang_up(server)
            flowing.set()

    def close(self):
        _hang_up(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self._server_port))
                except OSError:
                    client.close()
                    continue
                flowing = threading.Event()
                with self._lock:
                    self.connections += 1
                    self._links.append((client, server, flowing))
                    if not self._frozen:
                        flowing.set()
                for source, sink, counter in (client, server, "bytes_up"), (server, client, "bytes_down"):
                    # A queue, so that the delay adds latency without limiting the rate.
                    chunks = queue.Queue(64)
                    _spawn(self._read, source, chunks)
                    _spawn(self._write, sink, chunks, flowing, counter)

    def _read(self, source, chunks):
        with suppress(OSError):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                chunks.put((time.monotonic() + self.delay, data))
        chunks.put((time.monotonic() + self.delay, b""))

    def _write(self, sink, chunks, flowing, counter):
        while True:
            due, data = chunks.get()
            time.sleep(max(0, due - time.monotonic()))
            flowing.wait()
            if not data:
                _hang_up(sink)
                return
            with self._lock:
                setattr(self, counter, getattr(self, counter) + len(data))
            with suppress(OSError):
                sink.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def _spawn(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _hang_up(sock):
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
    sock.close()

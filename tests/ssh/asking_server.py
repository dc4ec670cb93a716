"""An asyncssh server on loopback, for logins that sshd could only offer with real accounts."""

import asyncio
import os
import threading

import asyncssh

PASSWORD, CODE = "sesame", "123456"


class AskingServer:
    """Demands every one of `steps` in turn: `password`, `code`. `received` lists the answers it got.

    With `like_openssh` it gives that name, and lets a client ask for the authentication service more than once.
    """

    def __init__(self, folder, steps, code_prompt="Code: ", like_openssh=True, **options):
        self.like_openssh = like_openssh
        if like_openssh:
            options["server_version"] = "OpenSSH_9.2"
        self.steps = steps
        self.code_prompt = code_prompt
        self.received = []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        key = asyncssh.generate_private_key("ssh-ed25519")
        self._server = asyncio.run_coroutine_threadsafe(self._listen(key, options), self._loop).result()
        self.port = self._server.get_port()
        known_hosts = folder / f"known_hosts{self.port}"
        known_hosts.write_text(f"[127.0.0.1]:{self.port} {key.export_public_key().decode()}")
        self.config = folder / f"ssh_config{self.port}"
        self.config.write_text(
            f"""Host *
            HostName 127.0.0.1
            Port {self.port}
            User admin
            IdentityFile {folder}/id
            IdentityAgent none
            UserKnownHostsFile {known_hosts}
            GlobalKnownHostsFile {os.devnull}
            """
        )

    async def _listen(self, key, options):
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=lambda: _Login(self),
            server_host_keys=[key],
            process_factory=_say_ok,
            config=None,
            **options,
        )

    def stop(self):
        self._loop.call_soon_threadsafe(self._server.close)


def _say_ok(process):
    process.stdout.write("ok\n")
    process.exit(0)


class _PatientConnection(asyncssh.SSHServerConnection):
    def process_packet(self, kind, number, packet):
        if kind == asyncssh.constants.MSG_SERVICE_REQUEST:
            self._next_service = b"ssh-userauth"
        return super().process_packet(kind, number, packet)


class _Login(asyncssh.SSHServer):
    def __init__(self, server):
        self._server = server

    def connection_made(self, connection):
        if self._server.like_openssh:
            connection.__class__ = _PatientConnection

    def begin_auth(self, username):
        return bool(self._server.steps)

    def password_auth_supported(self):
        return self._server.steps == ["password"]

    def validate_password(self, username, password):
        self._server.received.append(password)
        return password == PASSWORD

    def kbdint_auth_supported(self):
        return "code" in self._server.steps

    def get_kbdint_challenge(self, username, lang, submethods):
        self._left = list(self._server.steps)
        return self._challenge()

    def validate_kbdint_response(self, username, responses):
        self._server.received += responses
        if responses != [{"password": PASSWORD, "code": CODE}[self._left.pop(0)]]:
            return False
        return self._challenge() if self._left else True

    def _challenge(self):
        return "", "", "", [(self._server.code_prompt if self._left[0] == "code" else "Password: ", False)]

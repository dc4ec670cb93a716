"""The program that ssh runs as SSH_ASKPASS. Arguments: condortop's socket, then ssh's question."""

import json
import os
import socket
import sys


def main() -> int:
    with socket.socket(socket.AF_UNIX) as sock:
        sock.connect(sys.argv[1])
        request = [os.getppid(), os.environ.get("SSH_ASKPASS_PROMPT", ""), " ".join(sys.argv[2:])]
        sock.sendall(json.dumps(request).encode() + b"\n")
        answer = sock.makefile("rb").readline()
    sys.stdout.buffer.write(answer)
    return 0 if answer else 1


if __name__ == "__main__":
    sys.exit(main())

"""Runs a real client in a network namespace that has only loopback, behind a proxy that stands in for every host."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

from support.outside import missing, program
from support.serving import served

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


class _AsksForLogin:
    def __init__(self):
        self.authorizations = []

    def handle(self, verb, url, headers, body):
        self.authorizations.append(" ".join(headers.get_all("Authorization", [])))
        return 401, {"WWW-Authenticate": 'Basic realm="stand-in"'}, b"{}"


def run_offline(module, *arguments):
    """Run a module of the tests in the namespace, and return the JSON that it prints."""
    unshare = [program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        missing("network namespaces")
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [*unshare, sys.executable, "-m", module, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL))


def authorizations_sent_by(*command):
    """Return the Authorization header of each plain HTTP request that the command makes."""
    return run_offline(__name__, *command)


def start_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


if __name__ == "__main__":
    start_loopback()
    with served(_AsksForLogin()) as proxy:
        direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        subprocess.run(sys.argv[1:], env=direct | {"http_proxy": proxy.origin}, stdout=sys.stderr, check=True)
    print(json.dumps(proxy.authorizations))

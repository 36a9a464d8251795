"""A network with only loopback, whose listening sockets this process holds. A job keeps one for all its tasks."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Final

from bot.errors import InputError

_PACKAGES: Final = {"bwrap": "bubblewrap", "unshare": "util-linux", "nsenter": "util-linux", "strace": "strace"}
_UNSHARE: Final = ("unshare", "--map-root-user", "--net")
_APPARMOR_SETTING: Final = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
# The agent is no root, even where paretobot is. This is the account's id on GitHub's runners.
USER_ID: Final = "1001"
ISOLATION: Final = (
    *("--unshare-user", "--uid", USER_ID, "--gid", USER_ID, "--cap-drop", "ALL"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"),
)


def why_no_sandbox() -> str | None:
    """Try to make a sandbox. If that fails, give the cause and the fix."""
    if sys.platform != "linux":
        return "The sandbox needs Linux. Use a Linux virtual machine, or WSL 2 on Windows."
    if missing := sorted({package for program, package in _PACKAGES.items() if not shutil.which(program)}):
        return f"The sandbox needs {', '.join(missing)}. Run `sudo apt-get install {' '.join(missing)}`, or the like."
    command = [*_UNSHARE, "bwrap", "--ro-bind", "/", "/", *ISOLATION, "true"]
    trial = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if trial.returncode == 0:
        return None
    if _APPARMOR_SETTING.exists() and _APPARMOR_SETTING.read_text().strip() == "1":
        return (
            "AppArmor forbids the sandbox's user namespaces, as it does by default since Ubuntu 24.04. "
            f"Allow them with `sudo sysctl -w kernel.{_APPARMOR_SETTING.name}=0`."
        )
    return (
        f"The sandbox cannot be made ({trial.stderr.strip()}). It needs user namespaces: set the sysctl "
        "user.max_user_namespaces above 0, or run outside the container that forbids them."
    )


class Namespace:
    """`prefix` starts bubblewrap in it. No process lives there between tasks, as the open handles keep it."""

    def __init__(self, ports: Collection[int]) -> None:
        command = [*_UNSHARE, sys.executable, "-I", "-S", str(Path(__file__).with_name("listen.py")), *map(str, ports)]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            made = subprocess.run(
                command, stdin=theirs.fileno(), capture_output=True, text=True, errors="replace", check=False
            )
            if made.returncode:
                raise InputError(f"The sandbox's network cannot be made. Try fewer --jobs.\n{made.stderr.strip()}")
            _, handles, _, _ = socket.recv_fds(ours, 1, len(ports) + 3)
        for handle in handles:
            os.set_inheritable(handle, False)
        self._handles = handles[:2]
        self.resolver, *self.listeners = (socket.socket(fileno=handle) for handle in handles[2:])
        user, net = (f"/proc/{os.getpid()}/fd/{handle}" for handle in self._handles)
        nsenter, bwrap = (shutil.which(program) or program for program in ("nsenter", "bwrap"))
        self.prefix = [nsenter, f"--user={user}", f"--net={net}", "--preserve-credentials", bwrap, *ISOLATION]

    def close(self) -> None:
        for one in (self.resolver, *self.listeners):
            one.close()
        for handle in self._handles:
            os.close(handle)

"""Gives each call `sudo`, `apt-get` and places to install tools. All that it changes is gone when it ends."""

import os
import platform
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from bot.replay.sandbox.namespace import USER_ID

# Inside the sandbox. The scripts in programs/ know this path too.
_HOME: Final = "/.paretobot"
_SCRIPTS: Final = {
    "bin/sudo": "sudo",
    "bin/docker": "docker",
    "bin/tar": "tar",
    "sbin/start": "start",
    "sbin/chown": "chown",
    "sbin/chgrp": "chown",
    "sbin/sysctl": "sysctl",
}
# These say which packages /usr holds. The triggers and the owners of files are left out, as both need other users.
_PACKAGE_RECORDS: Final = ("status", "info", "diversions", "alternatives", "arch")
_APT_FOLDERS: Final = ("apt.conf.d", "preferences.d", "sources.list.d", "trusted.gpg.d", "keyrings")
_FUSE: Final = "/dev/fuse"


def why_no_sudo() -> str | None:
    if not shutil.which("fuse-overlayfs"):
        return "`sudo` in the sandbox needs fuse-overlayfs. Run `sudo apt-get install fuse-overlayfs`, or the like."
    if not os.access(_FUSE, os.R_OK | os.W_OK):
        return f"`sudo` in the sandbox needs {_FUSE}. Run `sudo modprobe fuse`, or give the container that device."
    return None


def uses_sudo(text: str) -> bool:
    return bool(re.search(r"^[^#\n]*(?<![\w-])sudo ", text, re.MULTILINE))


def _apt_sources(release: Mapping[str, str]) -> str:
    """Name the distribution's public archive. The machine's own list is not used, as it may hold a password."""
    if name := release.get("UBUNTU_CODENAME"):
        is_x86 = platform.machine() == "x86_64"
        archive = "http://archive.ubuntu.com/ubuntu" if is_x86 else "http://ports.ubuntu.com/ubuntu-ports"
        key = "[signed-by=/usr/share/keyrings/ubuntu-archive-keyring.gpg]"
        return "".join(f"deb {key} {archive} {suite} main universe\n" for suite in (name, f"{name}-updates"))
    if release.get("ID") == "debian" and (name := release.get("VERSION_CODENAME")):
        key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
        return (
            f"deb {key} https://deb.debian.org/debian {name} main\n"
            f"deb {key} https://deb.debian.org/debian-security {name}-security main\n"
        )
    return ""


def system_settings() -> dict[str, str]:
    """Return the files of /etc that sudo, apt and the setup actions read."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    # setup-python has builds only for Ubuntu, and chooses by this file. Those for an older one run on most systems.
    ubuntu = release.get("VERSION_ID") if release.get("ID") == "ubuntu" else "22.04"
    return {
        "lsb-release": f"DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE={ubuntu}\n",
        "sudoers.d/runner": "runner ALL=(ALL) NOPASSWD:ALL\n",
        **{f"apt/{folder}/.keep": "" for folder in _APT_FOLDERS},
        "apt/sources.list": _apt_sources(release),
        "apt/apt.conf": 'APT::Sandbox::User "root";\nAPT::Get::Assume-Yes "true";\nAcquire::Languages "none";\n',
        "dpkg/dpkg.cfg": "force-unsafe-io\nforce-confold\n",
    }


def system_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that send installers to writable folders, and put what they install on PATH.

    The tool cache is not /opt/hostedtoolcache, since on GitHub the machine's own tools lie there, read-only.
    """
    path = (f"{_HOME}/bin", f"{_HOME}/npm/bin", variables.get("PATH", os.defpath), f"{Path.home()}/.local/bin")
    return {
        "PATH": os.pathsep.join(path),
        "DEBIAN_FRONTEND": "noninteractive",
        **dict.fromkeys(("npm_config_prefix", "NPM_CONFIG_PREFIX"), f"{_HOME}/npm"),
        **dict.fromkeys(("RUNNER_TOOL_CACHE", "AGENT_TOOLSDIRECTORY"), f"{_HOME}/tools"),
    }


class System:
    """`mounts` are arguments for bubblewrap, and `start` goes between bubblewrap and the agent's command."""

    def __init__(self, folder: Path, mcp_server: Path | None) -> None:
        for name, script in _SCRIPTS.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(Path(__file__).with_name("programs") / script, folder / name)
            (folder / name).chmod(0o755)
        if mcp_server:
            shutil.copy(mcp_server, folder / "bin")
        self.mounts = ["--dev-bind-try", _FUSE, _FUSE, "--dir", f"{_HOME}/npm/lib", "--dir", f"{_HOME}/tools"]
        for name in ("bin", "sbin"):
            self.mounts += ["--ro-bind", str(folder / name), f"{_HOME}/{name}"]
        for name in _PACKAGE_RECORDS:
            self.mounts += ["--ro-bind-try", f"/var/lib/dpkg/{name}", f"/var/lib/dpkg/{name}"]
        unshare, bash = (os.path.realpath(shutil.which(name) or name) for name in ("unshare", "bash"))
        self.start = [unshare, "--map-root-user", "--mount", bash, "-p", f"{_HOME}/sbin/start", unshare, USER_ID]

"""What an agent sees of the disk: the system's programs and the user's installed tools, all read-only."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import gettempdir
from typing import Final

from bot.replay.sandbox.namespace import USER_ID
from bot.replay.sandbox.system.system import system_settings

_SYSTEM: Final = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS: Final = (
    "alternatives",
    "ld.so.cache",
    "ld.so.conf*",
    "debconf.conf",
    "localtime",
    "os-release",
    "ssl/openssl.cnf",
    "java*",
    "crypto-policies",
)
_BUNDLES: Final = ("ssl/certs/ca-certificates.crt", "ssl/cert.pem", "pki/tls/certs/ca-bundle.crt")
# What a folder of programs needs from beside it, in an installation or in a version manager.
_BESIDE_PROGRAMS: Final = (
    *("bin", "lib", "lib64", "libexec", "share", "ssl", "opt", "Cellar"),
    *("versions", "version", "installs", "plugins", "tools"),
)
_IN_HOME: Final = (".rustup", ".tool-versions", ".config/mise/config.toml")
_PATH_VARIABLES: Final = (
    *("PYTHONPATH", "NODE_PATH", "GEM_HOME", "GEM_PATH", "JAVA_HOME", "GOROOT", "DOTNET_ROOT", "RUSTUP_HOME"),
    *("LD_LIBRARY_PATH", "GOOGLE_APPLICATION_CREDENTIALS"),
)
_DEEPEST_PACKAGES: Final = 4


def _is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _holds_packages(folder: Path) -> bool:
    return folder.name == "node_modules" or any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def _package_folders(checkout: Path) -> Iterator[Path]:
    for parent, names, _ in os.walk(checkout):
        found = [Path(parent, name) for name in names if _holds_packages(Path(parent, name))]
        yield from found
        is_deepest = len(Path(parent).parts) - len(checkout.parts) + 1 >= _DEEPEST_PACKAGES
        names[:] = [] if is_deepest else [name for name in names if name != ".git" and Path(parent, name) not in found]


def _installation(programs: Path) -> list[Path]:
    """Return a folder of programs with what they need."""
    if packages := [folder for folder in (programs, *programs.parents) if _holds_packages(folder)]:
        return [programs, packages[-1]]
    prefix = programs.parent
    if programs.name not in ("bin", "sbin", "shims") or prefix in (Path.home(), Path("/")):
        return [programs]
    # In ~/.local, `share` holds the user's own data.
    return [programs, *(prefix / name for name in _BESIDE_PROGRAMS if (prefix.name, name) != (".local", "share"))]


def _installations(folders: Iterable[Path]) -> set[Path]:
    """Follow the links among the programs too, as from a virtualenv to its Python."""
    found: set[Path] = set()
    seen: set[Path] = set()
    waiting = list(folders)
    while waiting:
        folder = waiting.pop()
        if folder in seen or not os.access(folder, os.R_OK | os.X_OK) or not folder.is_dir():
            continue
        seen.add(folder)
        found.update(_installation(folder))
        waiting.append(real := folder.resolve())
        for link in (Path(entry) for entry in os.scandir(real) if entry.is_symlink()):
            target = Path(os.path.normpath(real / link.readlink()))
            if target.parent.name == "bin" or "node_modules" in target.parts:
                waiting.append(target.parent)
            elif os.access(target, os.X_OK) and target.is_file():
                found.add(target)
    return found


def _write_settings(folder: Path, certificate: Path) -> None:
    settings = {
        "hosts": f"127.0.0.1 localhost {os.uname().nodename}\n",
        "resolv.conf": "nameserver 127.0.0.1\nsearch .\n",
        "nsswitch.conf": "hosts: files dns\n",
        "passwd": f"root:x:0:0::/root:/bin/sh\nrunner:x:{USER_ID}:{USER_ID}::{Path.home()}:/bin/sh\n",
        "group": f"root:x:0:\nrunner:x:{USER_ID}:\n",
        **system_settings(),
        **dict.fromkeys(_BUNDLES, certificate.read_text()),
    }
    for name, text in settings.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _bind(option: str, paths: Iterable[Path]) -> list[str]:
    return [word for path in paths for word in (option, str(path), str(path))]


class Disk:
    """Gives bubblewrap's arguments. The checkout and the `hidden` paths stay out of sight even inside what is shown."""

    def __init__(
        self, variables: Mapping[str, str], checkout: Path, hidden: Iterable[Path], programs: Iterable[Path]
    ) -> None:
        self._checkout = checkout.resolve()
        self._packages = list(_package_folders(self._checkout))

        def paths_in(*names: str) -> list[Path]:
            paths = (Path(path) for name in names for path in variables.get(name, "").split(os.pathsep))
            return [path for path in paths if path.is_absolute()]

        folders = [*paths_in("PATH"), *(one / "bin" for one in self._packages), *(one.parent for one in programs)]
        wanted = {*map(Path, _SYSTEM), *self._packages, *_installations(folders), *paths_in(*_PATH_VARIABLES)}
        wanted |= {Path.home() / name for name in _IN_HOME}
        self._hidden = {path.resolve() for path in (self._checkout, *hidden)}
        self._personal = {self._checkout, Path.home().resolve(), Path(gettempdir()).resolve()}
        self._private = self._hidden | self._personal
        self._tools = self._show({path for path in wanted if os.access(path, os.R_OK) and self._may_show(path)})

    def _may_show(self, path: Path) -> bool:
        real = path.resolve()
        if path.is_relative_to("/etc"):  # The sandbox has its own.
            return False
        if str(path) in _SYSTEM or _holds_packages(real):
            return real not in self._private
        is_too_wide = any(folder.is_relative_to(real) for folder in self._personal)
        # A run that starts in the home folder still has the tools that are installed there.
        secret = [folder for folder in self._hidden if not Path.home().is_relative_to(folder)]
        return not is_too_wide and not _is_within(real, secret)

    def _show(self, wanted: set[Path]) -> list[str]:
        """Mount from the outside in, and only where that changes what is seen."""
        words: list[str] = []
        is_shown: dict[Path, bool] = {}

        def is_seen(path: Path) -> bool:
            return next((is_shown[one] for one in (path, *path.parents) if one in is_shown), False)

        for path in sorted({path.resolve() for path in wanted} | self._private):
            show = path not in self._private
            if show != is_seen(path) and path.exists():
                cover = ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
                words += _bind("--ro-bind", [path]) if show else cover
                is_shown[path] = show
        for path in sorted(wanted):
            if path != path.resolve() and not is_seen(path):
                words += ["--symlink", str(path.resolve()), str(path)]
                is_shown[path] = True
        return words

    def prepare(self, folder: Path, certificate: Path) -> None:
        """Write the sandbox's own /etc into `folder`."""
        _write_settings(folder, certificate)
        shared = [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern) if path.exists()]
        for path in shared:
            place = folder / path.relative_to("/etc")
            place.mkdir() if path.is_dir() else place.touch()
        scratch = [word for path in ("/tmp", "/var/tmp", Path.home()) for word in ("--dir", str(path))]
        self._tools += ["--ro-bind", str(folder), "/etc", *_bind("--ro-bind", [*shared, certificate]), *scratch]

    def arguments(self, folder: Path, writable: Iterable[Path], readable: Iterable[Path]) -> list[str]:
        """The checkout's installed packages lie in the task's folder too, where its scripts look for them."""
        words = [*self._tools, *_bind("--bind", [folder, *writable]), *_bind("--ro-bind", readable)]
        for packages in self._packages:
            place = folder / packages.relative_to(self._checkout)
            if place.parent.is_dir() and not place.is_symlink():
                words += ["--ro-bind", str(packages), str(place)]
        return [*words, "--chdir", str(folder), "--"]

"""Keeps the user's GitHub logins from an agent's processes, whose PRs are real ones.

gh, git and HTTP libraries find a login by themselves, so they are told not to. This is no sandbox: an agent that
opens the files which hold a login can still read it.
"""

import os
import re
from collections.abc import Mapping, Set
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from bot.git import git

_TOKEN: Final = re.compile(r"gh[pousr]_[\w.-]{30,}|github_pat_\w{30,}")
_LOGIN_NAME: Final = re.compile(
    r"(.*_)?(GITHUB|GH|GHE)_(.*_)?(TOKEN|PAT|PASSWORD|PRIVATE_KEY)(_.*)?"
    r"|GIT_(ASKPASS|SSH|SSH_COMMAND|CONFIG_(PARAMETERS|COUNT|KEY_\d+|VALUE_\d+))"
    r"|SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|VSCODE_GIT_.*",
    re.IGNORECASE,
)
# gh takes the first of each pair that is set, and turns to its keyring only if neither is.
_GH_TOKEN_NAMES: Final = (("GH_TOKEN", "GITHUB_TOKEN"), ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"))
_NO_TOKEN: Final = "withheld-by-paretobot"
_SSH_WITHOUT_KEYS: Final = "ssh -F /dev/null -o BatchMode=yes -o PubkeyAuthentication=no"


def _is_login(name: str, value: str) -> bool:
    return bool(_LOGIN_NAME.fullmatch(name) or _TOKEN.search(value))


def drop_login_variables(env: Mapping[str, str], passed_on: Set[str]) -> dict[str, str]:
    """The environment without GitHub tokens under any name, and without the ways to ask for a login."""
    return {name: value for name, value in env.items() if name in passed_on or not _is_login(name, value)}


@cache
def _empty_folder() -> TemporaryDirectory[str]:
    """The folder lasts until paretobot exits."""
    return TemporaryDirectory(prefix="paretobot-gh-")


def _gh_variables(env: Mapping[str, str]) -> dict[str, str]:
    placeholders = {first: _NO_TOKEN for first, second in _GH_TOKEN_NAMES if not (env.get(first) or env.get(second))}
    return {"GH_CONFIG_DIR": _empty_folder().name, **placeholders}


def _git_variables(*, has_token: bool) -> dict[str, str]:
    """An empty value clears one of git's lists, but a header for one URL is cleared only under that URL."""
    configured = git(Path.cwd(), "config", "--name-only", "--get-regexp", r"^http\..*extraheader$") or ""
    headers = sorted({"http.extraheader", "http.https://github.com/.extraheader", *configured.splitlines()})
    settings = [(name, "") for name in ("credential.helper", *headers)]
    if not has_token:
        # A header without a value stops curl from sending its own, which it takes from .netrc or from the URL.
        settings += [(name, "Authorization:") for name in headers]
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (name, value) in enumerate(settings):
        variables |= {f"GIT_CONFIG_KEY_{index}": name, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def log_out(env: Mapping[str, str], passed_on: Set[str]) -> dict[str, str]:
    """The environment for an agent's processes. Passing on a tool's variable, set or not, gives that tool its login."""
    kept = drop_login_variables(env, passed_on)
    overrides = {"GIT_ASKPASS": "", "GIT_TERMINAL_PROMPT": "0", "NETRC": os.devnull}
    if "GH_CONFIG_DIR" not in passed_on:
        overrides |= _gh_variables(kept)
    if "GIT_CONFIG_GLOBAL" not in passed_on:
        has_token = any(_is_login(name, value) for name, value in kept.items() if "SSH" not in name and value)
        overrides |= _git_variables(has_token=has_token or "GIT_ASKPASS" in passed_on)
    if not passed_on & {"SSH_AUTH_SOCK", "GIT_SSH"}:
        overrides["GIT_SSH_COMMAND"] = _SSH_WITHOUT_KEYS
    return kept | {name: value for name, value in overrides.items() if name not in passed_on or name == "GH_TOKEN"}

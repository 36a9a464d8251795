"""What paretobot knows of the program act: what it needs, and how it is started."""

import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final

import msgspec

from bot.agents.replies import MAX_REPLY_BYTES

VARIABLES: Final = {"ACT_DISABLE_VERSION_CHECK": "1"}
# Unlike GitHub, act gives each step a terminal, at which git and gh would wait for a key.
STEP_VARIABLES: Final = {"PAGER": "cat", "GH_PAGER": "cat", "GH_PROMPT_DISABLED": "1"}
_PROGRAMS: Final = {"act": "https://nektosact.com/installation", "node": "https://nodejs.org"}
# Unless it is told otherwise, act runs these in Docker.
_DOCKER_RUNNERS: Final = ("ubuntu-latest", "ubuntu-22.04", "ubuntu-20.04", "ubuntu-18.04")
_SECRETS: Final = "PARETOBOT_SECRETS"
# The shell moves the secrets from its variable into a pipe, so that no step inherits them. `printf` is built in, so
# they are on no command line. Only the end of a long log is kept, so awk repeats the failures there.
_START: Final = f"""
set -o pipefail
cd "$0" && set -- "${_SECRETS}" "$@" && unset {_SECRETS} || exit
printf %s "$1" | (shift && exec "$@") | LC_ALL=C awk '
    {{ print; size += length + 1 }}
    /"stepResult":"failure"|"command":"error"|Skipping unsupported platform/ {{ failures = failures $0 ORS }}
    END {{ if (size > {MAX_REPLY_BYTES}) printf "%s", failures }}'
"""


def why_no_act() -> str | None:
    missing = [f"{name} (see {address})" for name, address in _PROGRAMS.items() if not shutil.which(name)]
    return f"A workflow is run by act and node. Install {' and '.join(missing)} on PATH." if missing else None


def secret_variables(secrets: Mapping[str, str]) -> dict[str, str]:
    """Return the variables by which the command of `start_in` takes the secrets, so that no file holds them."""
    return {_SECRETS: msgspec.json.encode(secrets).decode()}


def start_in(scratch: Path) -> list[str]:
    """Return the command's first words. It starts in `scratch`, where no repository's `.actrc` can change it."""
    secret_file = scratch / "secret.yml"  # act chooses the format by the name's ending.
    secret_file.symlink_to("/dev/stdin")
    return [
        *("bash", "-c", _START, str(scratch), "act", "--json", f"--secret-file={secret_file}"),
        *("--action-cache-path", str(scratch / "act")),
        *("--no-cache-server", "--container-daemon-socket", "-", "--no-skip-checkout"),
    ]


def runner_options(runners: Iterable[str]) -> list[str]:
    """Every job runs on this machine. A runner that an expression chooses is among that expression's words."""
    labels = {word.lower() for text in (*_DOCKER_RUNNERS, *runners) for word in re.findall(r"[\w.-]+", text)}
    return [f"--platform={label}=-self-hosted" for label in sorted(labels)]


def file_options(scratch: Path, **tables: Mapping[str, str]) -> list[str]:
    """Write each table for its option, such as `var` for `--var-file`, so that no value is on a command line."""
    for kind, values in tables.items():
        (scratch / f"{kind}.yml").write_bytes(msgspec.json.encode(values))
    return [f"--{kind}-file={scratch / kind}.yml" for kind in tables]

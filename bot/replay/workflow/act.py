"""What paretobot knows of the program act: what it needs, how it is started, and how it words a failure."""

import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final

import msgspec

VARIABLES: Final = {"ACT_DISABLE_VERSION_CHECK": "1"}
# Unlike GitHub, act gives each step a terminal, at which git and gh would wait for a key.
STEP_VARIABLES: Final = {"PAGER": "cat", "GH_PAGER": "cat", "GH_PROMPT_DISABLED": "1"}
_PROGRAMS: Final = {"act": "https://nektosact.com/installation", "node": "https://nodejs.org"}
# Unless it is told otherwise, act runs these in Docker.
_DOCKER_RUNNERS: Final = ("ubuntu-latest", "ubuntu-22.04", "ubuntu-20.04", "ubuntu-18.04")
_FAILED_STEP: Final = re.compile(r"(\[.*?\]) +❌ +Failure - ")
_SKIPPED_JOB: Final = re.compile(r"^\[.*?\] +🚧 +Skipping unsupported platform.*", re.MULTILINE)
_LINES_SHOWN: Final = 12


def why_no_act() -> str | None:
    missing = [f"{name} (see {address})" for name, address in _PROGRAMS.items() if not shutil.which(name)]
    return f"A workflow is run by act and node. Install {' and '.join(missing)} on PATH." if missing else None


def start_in(scratch: Path) -> list[str]:
    """Return the command's first words. It starts in `scratch`, where no repository's `.actrc` can change it."""
    return [
        *("sh", "-c", 'cd "$0" && exec "$@"', str(scratch), "act", "--action-cache-path", str(scratch / "act")),
        *("--no-cache-server", "--container-daemon-socket", "-", "--no-skip-checkout"),
    ]


def runner_options(runners: Iterable[str]) -> list[str]:
    """Every job runs on this machine. A runner that an expression chooses is among that expression's words."""
    labels = {word.lower() for text in (*_DOCKER_RUNNERS, *runners) for word in re.findall(r"[\w.-]+", text)}
    return [f"--platform={label}=-self-hosted" for label in sorted(labels)]


def file_options(scratch: Path, **tables: Mapping[str, str]) -> list[str]:
    """Write each table for its option, such as `secret` for `--secret-file`, so that no value is on a command line."""
    for kind, values in tables.items():
        (scratch / f"{kind}.yml").write_bytes(msgspec.json.encode(values))
    return [f"--{kind}-file={scratch / kind}.yml" for kind in tables]


def explain(log: str, failure: str) -> str:
    """Return the failure in act's words for the last step that failed. A job that found no runner has failed too."""
    if skipped := _SKIPPED_JOB.search(log):
        return f"{skipped[0]}\nName the runner in the workflow's `runs-on`."
    lines = log.splitlines()
    failed = [(index, match[1]) for index, match in enumerate(map(_FAILED_STEP.match, lines)) if match]
    if not failure or not failed:
        return failure
    last, job = failed[-1]
    before = [line for line in lines[:last] if line.startswith(job)][-_LINES_SHOWN:]
    return "\n".join(line.removeprefix(job).strip()[:300] for line in [f" {lines[last]}", *before])

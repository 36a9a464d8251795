"""What paretobot knows of the program act: what it needs, and how it is started."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Final

import msgspec

from bot.agents.replies import MAX_REPLY_BYTES

VARIABLES: Final = {"ACT_DISABLE_VERSION_CHECK": "1"}
# Unlike GitHub, act gives each step a terminal, at which git and gh would wait for a key.
STEP_VARIABLES: Final = {"PAGER": "cat", "GH_PAGER": "cat", "GH_PROMPT_DISABLED": "1"}
_PROGRAMS: Final = {"act": "https://nektosact.com/installation", "node": "https://nodejs.org"}
# Every job of a copy names this runner, which stands for this machine.
RUNNER: Final = "ubuntu-24.04"
# Jobs run one after another, and each begins by removing what the earlier ones left in the sandbox's /tmp.
CLEAR_TMP: Final = {
    "id": "paretobot-clear-tmp",
    "name": "Clear /tmp",
    "shell": "bash",
    "working-directory": "/tmp",
    "run": """
        shopt -s dotglob nullglob
        for name in *; do
          [[ ${PARETOBOT_TMP:?} == */"$name"/* ]] || rm -rf -- "$name" || true
        done""",
}
# Only a sandbox has its own /tmp, and ends the processes that are left. act hangs up on those after each step.
_IN_SANDBOX: Final = """
trap "" HUP
export PARETOBOT_TMP=/$(ls -A /tmp | tr '\\n' /)
"""
_SECRETS: Final = "PARETOBOT_SECRETS"
# The shell moves the secrets from its variable into a pipe, so that no step inherits them. `printf` is built in, so
# they are on no command line. Only the end of a long log is kept, so awk repeats the failures there.
_START: Final = f"""
set -o pipefail
cd "$0" && set -- "${_SECRETS}" "$@" && unset {_SECRETS} || exit
printf %s "$1" | (shift && exec "$@") | LC_ALL=C awk '
    {{ print; size += length + 1 }}
    /"stepResult":"failure"|"command":"error"/ {{ failures = failures $0 ORS }}
    END {{ if (size > {MAX_REPLY_BYTES}) printf "%s", failures }}'
"""


def why_no_act() -> str | None:
    missing = [f"{name} (see {address})" for name, address in _PROGRAMS.items() if not shutil.which(name)]
    return f"A workflow is run by act and node. Install {' and '.join(missing)} on PATH." if missing else None


def secret_variables(secrets: Mapping[str, str]) -> dict[str, str]:
    """Return the variables by which the command of `start_in` takes the secrets, so that no file holds them."""
    return {_SECRETS: msgspec.json.encode(secrets).decode()}


def start_in(scratch: Path, *, is_sandboxed: bool) -> list[str]:
    """Return the command's first words. It starts in `scratch`, where no repository's `.actrc` can change it."""
    secret_file = scratch / "secret.yml"  # act chooses the format by the name's ending.
    secret_file.symlink_to("/dev/stdin")
    return [
        *(
            "bash",
            "-c",
            (_IN_SANDBOX if is_sandboxed else "") + _START,
            str(scratch),
            "act",
            "--json",
            f"--secret-file={secret_file}",
        ),
        *("--action-cache-path", str(scratch / "act")),
        *("--no-cache-server", "--container-daemon-socket", "-", "--no-skip-checkout"),
        *(f"--platform={RUNNER}=-self-hosted", "--concurrent-jobs=1"),
    ]


def why_rejected(file: Path) -> str:
    """Return what act finds wrong with a workflow's syntax, if anything. It runs no step for that."""
    home = {"PATH": os.environ["PATH"], "HOME": str(file.parent)}  # The user's own `.actrc` must not count.
    command = ["act", "--list", "--container-daemon-socket=-", f"--workflows={file}"]
    done = subprocess.run(
        command, cwd=file.parent, env=home | VARIABLES, capture_output=True, text=True, errors="replace", check=False
    )
    # The lines and columns are those of the copy, and would mislead.
    error = re.sub(r"Line: \d+ Column \d+: ", "", done.stderr.rpartition("Error: ")[2].replace(f"'{file.name}': ", ""))
    causes = [
        line for line in error.splitlines() if not line.startswith(("Actions YAML", "For more", "Failed to match"))
    ]
    return "; ".join(dict.fromkeys(causes or error.splitlines())) if done.returncode else ""


def keep_last_output(scratch: Path) -> dict[str, str]:
    """Return the variable that makes bash pause before a step fails.

    act stops reading a step's terminal as soon as the step fails, and so can lose the lines that show a crash.
    """
    script = scratch / "pause-on-failure.sh"
    script.write_text("trap '[ $? = 0 ] || [ ! -t 1 ] || sleep 0.1' EXIT\n")
    return {"BASH_ENV": str(script)}


def file_options(scratch: Path, **tables: Mapping[str, str]) -> list[str]:
    """Write each table for its option, such as `var` for `--var-file`, so that no value is on a command line."""
    for kind, values in tables.items():
        (scratch / f"{kind}.yml").write_bytes(msgspec.json.encode(values))
    return [f"--{kind}-file={scratch / kind}.yml" for kind in tables]

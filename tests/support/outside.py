"""Things that the project does not contain. A test that needs a missing one skips, except under `.ci/run`."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("PARETOBOT_TEST_TOOLS") or Path.home() / ".cache/paretobot-test-tools")
PARETOBOT = str(Path(sys.executable).with_name("paretobot"))
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), str(TOOLS / "conda/bin"), os.environ["PATH"]])


def missing(what):
    reason = f"needs {what}; .ci/tools installs it"
    if os.environ.get("PARETOBOT_TEST_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, which is not part of this repository")
    return path


def tool_file(name):
    if not (TOOLS / name).exists():
        missing(name)
    return TOOLS / name


def program(name):
    return shutil.which(name, path=SEARCH_PATH) or missing(name)


def repo_of_archive(name):
    """The archive `bitcoin-core-gui` is of bitcoin-core/gui."""
    return "/".join(name.rsplit("-", 1))

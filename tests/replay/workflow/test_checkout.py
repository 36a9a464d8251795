"""The script of the stand-in for actions/checkout, run by itself."""

import os
import subprocess
from importlib.resources import files

import pytest
import yaml

HEAD = "a" * 40


@pytest.mark.parametrize(
    ("variables", "is_refused"),
    [
        ({"CHECKOUT_REF": HEAD}, True),
        ({"CHECKOUT_REF": "refs/pull/3/merge"}, True),
        ({"CHECKOUT_REPOSITORY": "author/widgets"}, True),
        ({}, False),
        ({"CHECKOUT_REF": HEAD, "CHECKOUT_ALLOW_UNSAFE": "true"}, False),
        ({"CHECKOUT_REF": HEAD, "GITHUB_EVENT_NAME": "pull_request"}, False),
        ({"CHECKOUT_REF": HEAD, "CHECKOUT_FORK": "acme/widgets"}, False),
    ],
)
def test_a_forks_code_is_refused_under_pull_request_target(tmp_path, variables, is_refused):
    action = yaml.safe_load(files("bot.replay.workflow").joinpath("checkout/action.yml").read_text())
    guard = action["runs"]["steps"][0]["run"].partition("mkdir")[0]
    usual = {
        "PATH": os.environ["PATH"],
        "GITHUB_EVENT_NAME": "pull_request_target",
        "GITHUB_REPOSITORY": "acme/widgets",
        "CHECKOUT_REPOSITORY": "acme/widgets",
        "CHECKOUT_FORK": "author/widgets",
        "CHECKOUT_HEAD": HEAD,
    }
    done = subprocess.run(["bash", "-ec", guard], env=usual | variables, cwd=tmp_path, capture_output=True, check=False)
    assert (done.returncode, b"allow-unsafe-pr-checkout" in done.stdout) == (int(is_refused), is_refused)

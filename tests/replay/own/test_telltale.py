from pathlib import Path

import pytest
from support.builders import at, pull
from support.replay import history_of

from bot.history.timeline import ChangedFile, Revision
from bot.replay.own.files import OwnFiles
from bot.replay.own.telltale import Telltales

AUTHORS = ["ann", "bob", "mallory", "oscar", "trudy", "docs"]


@pytest.fixture
def telltales():
    files = [ChangedFile(name, "modified", 1, 1) for name in ("CHANGELOG.md", "triage.py", "package-lock.json")]
    revisions = [Revision(at(), "b" * 40, "a" * 40, files=files)]
    pulls = (pull(number=number, author=author, revisions=revisions) for number, author in enumerate(AUTHORS, 1))
    return Telltales([history_of(*pulls)])


def why_not_todays(telltales, name, text):
    Path(name).write_text(text)
    return telltales.why_not_todays(name, Path(name))


@pytest.mark.parametrize(
    "text",
    [
        "# Rejected\r\nMallory\r\n",
        "github:ann\n-mallory sent spam\n-oscar too\n",
        '{"blocked": ["mallory", "oscar", "trudy", "eve"]}',
        "* @ann @bob\n",
        "\n".join(["mallory", "oscar", *(f"stranger{number}" for number in range(20))]),
    ],
)
def test_a_list_of_accounts_is_known_by_its_content(telltales, text):
    assert why_not_todays(telltales, "anything.txt", text) == "a list of accounts"


@pytest.mark.parametrize(
    "text",
    [
        "Close spam. If you are not sure, ask ann or bob what to do.",
        "docs:\n  - changed-files:\n    - any-glob-to-any-file: docs/*\ntests:\n  - changed-files: tests/*\n",
        "bug\ndocs\nfeature\n",
    ],
)
def test_a_prompt_or_a_configuration_that_names_an_account_is_no_list(telltales, text):
    assert why_not_todays(telltales, "anything.txt", text) is None


def test_a_document_that_many_prs_changed_stays_in_the_past(telltales):
    assert "many" in why_not_todays(telltales, "CHANGELOG.md", "All that was merged")


@pytest.mark.parametrize("name", ["triage.py", "package-lock.json"])
def test_code_is_todays_however_often_it_changed(telltales, name):
    assert why_not_todays(telltales, name, "mallory") is None


def test_a_file_that_is_held_back_is_named(telltales):
    Path("VOUCHED.td").write_text("ann\n")
    own = OwnFiles({"VOUCHED.td": Path("VOUCHED.td")}, [], [], telltales)
    assert (own.named, "VOUCHED.td (a list of accounts)" in own.describe_held_back()[0]) == ({}, True)


def test_an_agent_path_overrides_that(telltales):
    Path("VOUCHED.td").write_text("ann\n")
    assert OwnFiles({"VOUCHED.td": Path("VOUCHED.td")}, [Path("VOUCHED.td")], [], telltales).named

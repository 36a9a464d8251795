import json
from pathlib import Path

import pytest
from support.builders import results_of

from bot.storage.results import write_result

WATCH_MERGES = '[gate]\nwatch = ["merge.recall"]\n'


@pytest.fixture(autouse=True)
def ten_broken_closes(isolated):
    cells = (100, "merge", "merge", "merge"), (20, "close", "close", "close"), (10, "close", "close", "merge")
    for name, result in zip(("old", "new"), results_of(*cells), strict=True):
        write_result(Path(name), result)


@pytest.fixture
def printed(cli):
    return json.loads(cli("compare", "old", "new", "--format", "json", code=1).stdout)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("verdict", "regressed"),
        ("assessment", "worse"),
        ("passes", False),
        ("score", {"baseline": 1, "candidate": pytest.approx((200 / 210 + 40 / 50) / 2)}),
        ("confirmed", True),
        ("confirmedLosses", ["merge", "close"]),
        ("confirmedGains", []),
        ("regressedActions", ["merge", "close"]),
        ("improvedActions", []),
    ],
)
def test_the_json_has_each_documented_key(printed, key, value):
    assert printed[key] == value


def test_the_json_gives_each_actions_axes(printed):
    assert printed["perAction"]["close"]["verdict"] == "regressed"
    assert printed["perAction"]["close"]["regressedAxes"] == ["recall"]
    assert printed["perAction"]["close"]["improvedAxes"] == []


def test_the_same_inputs_give_the_same_output(cli, printed):
    assert json.loads(cli("compare", "old", "new", "--format", "json", code=1).stdout) == printed


def test_a_better_change_exits_with_zero(cli):
    assert json.loads(cli("compare", "new", "old", "--format", "json").stdout)["assessment"] == "better"


def test_the_gate_is_read_from_the_working_directory(cli):
    Path("paretobot.toml").write_text(WATCH_MERGES)
    cli("compare", "old", "new", code=0)


def test_config_names_another_file(cli):
    Path("other.toml").write_text(WATCH_MERGES)
    cli("compare", "old", "new", "--config", "other.toml", code=0)


def test_a_missing_config_is_bad_input(cli):
    assert "typo.toml" in cli("compare", "old", "new", "--config", "typo.toml", code=2).stderr


def test_a_mistake_in_the_gate_is_bad_input(cli):
    Path("paretobot.toml").write_text('[gate]\nwatch = ["clsoe"]')
    assert "clsoe" in cli("compare", "old", "new", code=2).stderr


def test_a_missing_baseline_is_bad_input(cli):
    assert "no such file" in cli("compare", "typo", "new", code=2).stderr


def test_a_damaged_baseline_is_not_comparable(cli):
    Path("old").write_text("{")
    assert json.loads(cli("compare", "old", "new", "--format", "json", code=1).stdout)["verdict"] == "not_comparable"


def test_a_damaged_candidate_is_bad_input(cli):
    Path("new").write_text("{")
    assert "cut short" in cli("compare", "old", "new", code=2).stderr

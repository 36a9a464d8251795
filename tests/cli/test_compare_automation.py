"""`compare` says what would happen unattended."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.automated import BY_WEAK_RULE, CLOSED, result, table

from bot.cli import main
from bot.storage.results import encode_result


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(old, new, *options, config=""):
        Path("paretobot.toml").write_text(config)
        for name, one in (("old.json", old), ("new.json", new)):
            Path(name).write_bytes(b"".join(encode_result(one)))
        ran = CliRunner().invoke(main, ["compare", "old.json", "new.json", *options], catch_exceptions=False)
        return ran.exit_code, " ".join(ran.stdout.split())

    return run


def test_the_terminal_leads_with_the_unattended_acts(compare):
    code, text = compare(result(), result(raised=BY_WEAK_RULE), config=table())
    assert code == 1
    assert text.startswith("worse: unattended, the agent would close 168 PRs, 18 of them wrongly")


def test_the_candidate_can_have_a_table_of_its_own(compare):
    Path("lower.toml").write_text(table(0.5))
    code, text = compare(result(), result(), "--candidate-config", "lower.toml", "--format", "json", config=table())
    [closes] = json.loads(text)["unattended"]
    assert (code, closes["baseline"]["wrong"], closes["candidate"]["wrong"]) == (1, 4, 18)


@pytest.mark.parametrize("format_", ["text", "markdown", "json"])
def test_a_held_out_pr_is_never_named(compare, format_):
    old = result()
    old.units[173].held_out = True
    _, text = compare(old, result(raised=BY_WEAK_RULE), "--format", format_, config=table())
    assert "#173" in text
    assert "#174" not in text


def test_wrong_labels_are_listed_beside_the_maintainers_own(compare):
    config = '[automate]\nlabels = { only = ["docs"], precision = 0.9 }'
    _, text = compare(result(docs=CLOSED), result(docs=range(1, 171)), config=config)
    assert "would put on 170 labels, 20 of them wrongly" in text
    assert "maintainers: tests; agent: docs" in text


def test_without_a_table_a_lost_yes_is_named(compare):
    code, text = compare(result(), result(raised=BY_WEAK_RULE), "--format", "markdown")
    assert code == 0
    assert "takes away a yes: `paretobot readiness --action close --precision 0.9`" in text

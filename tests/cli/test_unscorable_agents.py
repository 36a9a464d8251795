"""What the commands show for an agent that cannot be scored."""

import json
import re
from pathlib import Path

import pytest
from msgspec.json import encode
from support.builders import write_lines
from support.unscorable import PRS, TRUTH, commenter, labeller

from bot.storage.results import write_result

LABELLER = 'def answer(task):\n    return {{"action": "label", "labels": ["{}"]}}\n'


def compare(cli, baseline, candidate, format_):
    write_result(Path("old"), baseline)
    write_result(Path("new"), candidate)
    return cli("compare", "old", "new", "--format", format_, code=1).stdout


@pytest.mark.parametrize("config", ["", 'scope = ["labels"]'])
def test_score_says_why_there_is_none(cli, isolated, config):
    Path("paretobot.toml").write_text(config)
    Path("truth.json").write_bytes(encode(TRUTH))
    write_lines(Path("p.jsonl"), [{"pr": n, "action": "label", "labels": ["size/XL"]} for n in range(1, PRS + 1)])
    text = " ".join(cli("score", "truth.json", "p.jsonl").stdout.split())
    assert "labels cannot be scored, because maintainers put none of them" in text
    assert "%" not in text


@pytest.mark.parametrize("format_", ["text", "markdown", "html"])
def test_compare_names_the_changed_prs_but_no_held_out_one(cli, isolated, format_):
    text = compare(cli, labeller(), labeller(small=(1, 27, 58)), format_)
    assert "differs on 3 past PRs" in text
    assert "#27" in text
    assert not re.search(r"#58\b", text)


def test_a_long_comment_is_shown_where_it_differs(cli, isolated):
    opening = "Welcome. " * 50
    text = compare(cli, commenter(opening + "Read the guide."), commenter(opening + "Sign the CLA."), "markdown")
    assert "Read the guide." in text
    assert "Sign the CLA." in text


def test_eval_keeps_no_score_and_compares_the_answers(cli, synthetic):
    synthetic.rename(".paretobot")
    for name, label in (("first", "size/XL"), ("second", "size/L")):
        Path(f"{name}.py").write_text(LABELLER.format(label))
        printed = json.loads(cli("eval", "--agent", f"python:{name}:answer", "--format", "json").stdout)
    assert printed["try"].get("score") is None
    assert printed["comparison"]["verdict"] == "not_evaluated"

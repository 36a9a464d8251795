"""What each command tells its page: the `[automate]` table, the files to explain, and how a try went."""

import html
import re
import shlex
from pathlib import Path

import pytest
from support import automated
from support.agents import FUNCTION, write_agent
from support.browser import assert_readable, browser

from bot.storage.results import write_result


def explain_command(page, pr):
    arguments = re.search(r'paretobot explain <span class="pr"></span> (.*?)</code>', page)[1]
    return ["explain", pr, *shlex.split(html.unescape(arguments))]


@pytest.fixture
def try_agent(cli, synthetic):
    def run(*lines, options=("--no-stop-early",)):
        write_agent(*lines)
        return cli("eval", synthetic, "--agent", FUNCTION, "--format", "html", *options).stdout

    return run


@pytest.mark.parametrize("command", ["eval", "compare", "score"])
def test_the_pages_explain_command_shows_the_pages_answers(cli, synthetic, command):
    cli("run", synthetic, "--agent", "builtin:always-merge", "--out", "old one.jsonl")
    cli("score", synthetic, "old one.jsonl", "--out", "old.json")
    arguments, source = {
        "eval": ([synthetic, "--agent", "builtin:always-merge"], "tries"),
        "compare": (["old.json", "old.json", "--benchmark", synthetic], "old.json: merge"),
        "score": ([synthetic, "old one.jsonl"], "old one.jsonl: merge"),
    }[command]
    page = cli(command, *arguments, "--format", "html", "--reveal").stdout
    newest = re.search(r'"rows":\[\["(.*?)"', page)[1]
    assert source in "".join(cli(*explain_command(page, newest)).stdout.partition("Answers")[2].splitlines())


def test_readiness_agrees_with_the_command(cli):
    """With no control group, the PRs from after automation began are no evidence."""
    write_result(Path("result.json"), automated.result())
    Path("paretobot.toml").write_text(automated.table(more="since = 2025-01-01"))
    said = " ".join(cli("readiness", "result.json").stdout.split())
    page = cli("compare", "result.json", "result.json", "--format", "html", "--fail-on", "never").stdout
    assert html.unescape(re.search(r'id="readiness"><summary>(.*?)</summary>', page)[1]) in said
    assert "Closes have been automatic since 2025-01-01" in said
    assert "Closes have been automatic since 2025-01-01" in page


def test_every_visible_newly_wrong_automated_close_is_listed(cli):
    old = automated.result()
    old.units[259].held_out = True
    write_result(Path("old.json"), old)
    write_result(Path("new.json"), automated.result(raised=range(201, 261)))
    Path("paretobot.toml").write_text(automated.table())
    page = cli("compare", "old.json", "new.json", "--format", "html", code=1).stdout
    assert "unattended, the agent would close 214 PRs" in page
    listed = page.partition("Newly wrong automated closes: 60 (1 held out")[2].partition("</details>")[0]
    assert sorted(re.findall(r"#(\d+)", listed)) == [str(number) for number in range(201, 260)]


def test_evals_page_colours_the_assessment_without_a_gate(cli, synthetic, try_agent):
    cli("eval", synthetic, "--agent", "builtin:track-record")
    assert '<strong class="assessment regressed">worse' in try_agent("return 'abstain'")


@pytest.mark.slow
def test_a_samples_table_wraps_and_has_whole_reasons(try_agent):
    sample = try_agent("return {'action': 'merge', 'reason': 'W' * 900 + ' The end.'}", options=("--sample", 4))
    with browser(sample) as page:
        assert page.inner_text("tbody").count("The end.") == 4
        assert_readable(page, (320, 1280))

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.outside import ROOT, SEARCH_PATH, missing, program

from bot.replay.own.named import find_named_files

DEMO = Path("paretobot-demo")
SCRIPT = DEMO / "agent/triage.sh"


def printed_command(demo, name):
    return next(words for words in map(str.strip, demo.stderr.splitlines()) if words.startswith(f"paretobot {name} "))


def test_the_demo_shows_an_improvement_and_a_trade(cli, golden):
    golden("tests/golden/demo.txt", cli("demo").stdout)


def test_the_improvement_lowers_nothing_and_the_trade_fails_with_a_higher_score(cli):
    def compare(*names, code):
        paths = (DEMO / f"{name}.json" for name in names)
        return json.loads(cli("compare", *paths, "--format", "json", code=code).stdout)

    cli("demo")
    improvement, trade = compare("baseline", "candidate", code=0), compare("candidate", "trade", code=1)
    assert (improvement["assessment"], improvement["verdict"]) == ("better", "improved")
    assert (trade["assessment"], trade["verdict"]) == ("trade", "regressed")
    assert trade["score"]["candidate"] > trade["score"]["baseline"]


def test_piped_output_is_plain_and_fits_80_columns(cli):
    output = cli("demo").stdout
    assert max(map(len, output.splitlines())) <= 80
    assert "\x1b" not in output


def test_the_readme_shows_the_start_of_the_demos_comments(cli, golden):
    """A mark in the README names a comment, and the number of its paragraphs that are quoted."""

    def quote(match):
        _marker, _, comment = (DEMO / match["name"]).read_text().partition("\n")
        start = "\n\n".join(comment.strip().split("\n\n")[: int(match["count"])])
        return "\n".join([match["mark"], *(f"> {line}".strip() for line in start.splitlines()), "", "<!-- /demo -->"])

    cli("demo")
    pattern = r"(?s)(?P<mark><!-- demo:(?P<name>\S+):(?P<count>\d+) -->).*?<!-- /demo -->"
    readme, quoted = re.subn(pattern, quote, (ROOT / "README.md").read_text())
    assert quoted == 2
    golden("README.md", readme)


def test_the_readiness_command_finds_a_threshold_that_leaves_some_closes_out(cli):
    _, *arguments = shlex.split(printed_command(cli("demo"), "readiness"))
    readiness = json.loads(cli(*arguments, "--format", "json").stdout)
    assert 0 < readiness["automated"] < readiness["curve"][-1]["automated"]


def test_a_second_demo_keeps_an_edited_script(cli):
    cli("demo")
    SCRIPT.write_text("edited")
    cli("demo")
    assert SCRIPT.read_text() == "edited"


def test_a_users_own_script_is_not_taken_for_the_example(cli):
    SCRIPT.parent.mkdir(parents=True)
    SCRIPT.write_text("mine")
    assert "already there" in cli("demo", code=2).stderr


def test_the_script_cannot_read_the_demos_results(cli):
    cli("demo")
    assert list(find_named_files(Path.cwd(), [f"./{SCRIPT}"])) == [str(SCRIPT)]


@pytest.mark.slow
@pytest.mark.parametrize("out", ["paretobot-demo", "../my demo"])
def test_the_eval_command_scores_the_gh_script_without_a_network(cli, out, tmp_path, monkeypatch):
    program("gh")
    offline = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    if subprocess.run([*offline, "true"], capture_output=True).returncode:
        missing("network namespaces")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    command = printed_command(cli("demo", "--out", out), "eval")
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    shell = [*offline, "sh", "-c", f"{command} --sample 20"]
    done = subprocess.run(shell, env=env | {"PATH": SEARCH_PATH}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "0 failed" in done.stderr
    right = re.findall(r"(?m)^#\d+ +(\w+) .* right ", done.stdout)
    assert {"merge", "close"} <= set(right)

import json
import re
import shlex
from pathlib import Path

from support.outside import ROOT


def test_the_demo_shows_a_better_change_and_a_worse_one(cli, golden):
    golden("tests/golden/demo.txt", cli("demo").stdout)


def test_piped_output_is_plain_and_fits_80_columns(cli):
    output = cli("demo").stdout
    assert max(map(len, output.splitlines())) <= 80
    assert "\x1b" not in output


def test_the_readme_shows_the_start_of_the_demos_comment(cli):
    cli("demo")
    quoted = re.search(r"<!-- demo -->\n(.*?)<!-- /demo -->", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    _marker, _, comment = Path("paretobot-demo/comment.md").read_text().partition("\n")
    assert comment.startswith(re.sub(r"(?m)^> ?", "", quoted).strip())


def test_the_closing_command_finds_a_threshold_that_leaves_some_closes_out(cli):
    _, *arguments = shlex.split(cli("demo").stderr.splitlines()[-1])
    readiness = json.loads(cli(*arguments, "--format", "json").stdout)
    assert 0 < readiness["automated"] < readiness["curve"][-1]["automated"]

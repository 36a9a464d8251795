import re
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.builders import result_of, results_of
from support.outside import ROOT

from bot.formats.proposals import Call
from bot.render.context import RenderContext
from bot.render.markdown import UserTemplate, render_comment
from bot.render.present import present
from bot.render.terminal import render_terminal
from bot.scoring.outcome import Failed, NoBaseline, NotEvaluated
from bot.scoring.verdict import judge
from bot.storage.results import read_result, write_result

LINKED = RenderContext(agent="agent", server_url="https://github.com")


def comment(baseline, candidate, template=None):
    view = present(judge(baseline, candidate), None, replace(LINKED, agent=candidate.report.subject_id))
    return render_comment(view, UserTemplate("own.j2", template) if template else None)


class Rendered(HTMLParser):
    """A comment as GitHub's Markdown engine shows it."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.live_text, self.in_code = [], [], "", False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name == "href"]
        self.in_code |= tag == "code"

    def handle_endtag(self, tag):
        self.in_code &= tag != "code"

    def handle_data(self, data):
        self.live_text += "" if self.in_code else data


def test_golden_files_pin_each_verdict(cli, golden):
    terminal = cli("demo").stdout
    good, bad = (read_result(Path(f"paretobot-demo/{name}.json")) for name in ("baseline", "candidate"))
    skipping = replace(
        good, units=[replace(unit, answer="abstain") if n % 9 else unit for n, unit in enumerate(good.units)]
    )
    views = {
        "improved": (skipping, replace(good, units=[replace(unit, answer=unit.truth) for unit in good.units])),
        "unchanged": (good, good),
        "not_comparable": (good, replace(bad, units=bad.units[:30])),
        "no_baseline": (NoBaseline("No trusted run on main has a result."), good),
    }
    for verdict, pair in views.items():
        assert f"paretobot: {verdict}" in comment(*pair)
        golden(f"tests/golden/{verdict}.md", comment(*pair))
    for outcome in (Failed("a:1: x\nb:2: y"), NotEvaluated("a:1: x\nb:2: y")):
        golden(f"tests/golden/{outcome.verdict}.md", render_comment(present(outcome, None, LINKED)))
    golden("tests/golden/regressed.md", Path("paretobot-demo/comment.md").read_text())
    golden("tests/golden/regressed.txt", terminal)
    assert max(map(len, terminal.splitlines())) <= 80 and "\x1b" not in terminal


def test_the_readme_shows_the_demos_comment():
    shown = re.search(r"<!-- demo -->\n(.*?)<!-- /demo -->", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert (ROOT / "tests/golden/regressed.md").read_text().startswith(re.sub(r"(?m)^> ?", "", shown).strip())


def test_the_first_line_tells_a_real_gain_from_a_chance_dip():
    pair = results_of((90, "merge", "merge", "merge"), (25, "close", "hold", "close"), (1, "merge", "merge", "hold"))
    assert comment(*pair).splitlines()[0] == (
        "⚠️ **paretobot: regressed** — close recall rose beyond noise; the dip in merge recall is within noise."
    )


def test_harmful_flips_come_first_with_their_fate_and_reason():
    old, new = results_of((1, "merge", "merge", "close"), (1, "merge", "merge", "hold"), (1, "merge", "merge", None))
    new.units[0].reversal, new.units[0].reason = "reversal_reverted", "looks risky"
    lines = [line for line in comment(old, new).splitlines() if "Maintainers:" in line]
    assert [re.search(r"#\d", line)[0] for line in lines] == ["#1", "#2", "#3"]
    assert "merge, later reverted" in lines[0] and "looks risky" in lines[0]
    assert "Too few PRs to tell" in comment(old, new)


def test_a_tiny_movement_gets_enough_digits_to_show():
    assert "100.00%\u00a0→\u00a099.98%" in comment(
        *results_of((4999, "merge", "merge", "merge"), (1, "merge", "merge", "hold"))
    )


def test_usage_repeats_failed_calls_and_a_near_perfect_score_are_pointed_out():
    old, new = results_of(
        (99, "merge", "merge", "merge"), (1, "merge", "merge", "failed"), (9, "close", "close", "close")
    )
    old.units[0].call = Call(seconds=1, tokens=10, cost=0.5)
    new.units[0].call = Call(votes=("merge",) * 3 + ("hold",) * 2, seconds=2, tokens=30, cost=0.25)
    new.units[1].call, new.units[1].answer = Call(votes=("hold",) * 5), "hold"
    text = comment(old, new)
    for said in ("1.00 s → 2.00 s", "10 → 30", "0.5000 USD → 0.2500 USD", "call failed: 1 PR", "near perfect"):
        assert said in text
    assert re.search(r"Always wrong: 1<.*?#2.*?right 0 of 5.*?Flaky: 1<.*?#1.*?right 3 of 5", text, re.DOTALL)


def hostile(text):
    old, new = results_of((7, "close", "close", "merge"), (1, "merge", "hold", "merge"))
    for unit in new.units:
        unit.title = unit.reason = text
    old.report.subject_id = new.report.subject_id = text
    return old, new


PIECES = ["`", "```", "@name", "#12", "a/b#3", "\n", "\r", "|", "<img src=x>", "</details>", "[a](http://x.test)", "\\"]
PIECES += ["https://github.com/a/b/pull/1", "**", "##[error]", "::error::", " ", "\x1b[31m", "-->", "$x$", "\u202e"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "".join([*pieces, "x"])))
def test_outside_text_stays_text(text):
    markdown = comment(*hostile(text))
    shown, plain = Rendered(markdown), Rendered(comment(*hostile("x")))
    assert (shown.tags, shown.links, shown.live_text) == (plain.tags, plain.links, plain.live_text)
    assert all(link.startswith("https://redirect.github.com/") for link in shown.links)
    assert "@name" not in markdown and not re.search(r"#\d", shown.live_text)
    for output in (markdown, render_terminal(present(judge(*hostile(text)), None, replace(LINKED, agent=text)))):
        assert not re.search(r"(?m)^\s*::|##\[|\x1b|\u202e", output)


def test_five_thousand_flips_in_cjk_fit_with_the_verdict():
    old, new = results_of((2500, "close", "close", "merge"), (2500, "merge", "close", "merge"))
    for unit in new.units:
        unit.title = unit.reason = "変更" * 200
    text = comment(old, new)
    assert len(text.encode()) <= 65_000 and "regressed" in text.splitlines()[0] and "in the full report" in text
    assert "regressed" in comment(old, new, "{% for _ in range(9999) %}0123456789{% endfor %}")


def test_a_template_overrides_one_block_or_the_whole():
    pair = hostile("@name *x*")
    block = comment(*pair, '{% extends "comment.md.j2" %}{% block footer %}{{ super() }} Ask us.{% endblock %}')
    assert block == comment(*pair) + " Ask us.\n"
    whole = comment(*pair, "{{ verdict }} {{ rows | length }} {{ verdict ~ broken.prs[0].title | upper }}")
    assert whole == "regressed 3 `regressed@\u200bNAME *X*`\n"


def test_compare_renders_markdown_with_a_template(cli):
    write_result(Path("r.json"), result_of(["merge"], ["merge"]))
    Path("t.j2").write_text("\ufeffIt is {{ verdict }}.\r\n")
    assert (
        cli("compare", "r.json", "r.json", "--format", "markdown", "--template", "t.j2").stdout == "It is unchanged.\n"
    )

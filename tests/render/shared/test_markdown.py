import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.builders import result_of, results_of
from support.comments import first_line
from support.rendering import Shown, comment, view_of

from bot.render.outcome.terminal import render_terminal
from bot.scoring.compare.verdict import judge
from bot.storage.results import write_result

MARKUP = [
    "`",
    "```",
    "@name",
    "#12",
    "a/b#3",
    "|",
    "<img src=x>",
    "</details>",
    "[a](http://x.test)",
    "\\",
    "**",
    "$x$",
]
CONTROL = ["\n", "\r", "##[error]", "::error::", " ", "\x1b[31m", "-->", "\u202e", "https://github.com/a/b/pull/1"]
HOSTILE_TEXT = st.lists(st.sampled_from(MARKUP + CONTROL), max_size=12).map(lambda pieces: "".join([*pieces, "x"]))


def results_saying(text):
    """A baseline and a candidate whose every title, reason and name is this text."""
    old, new = results_of((7, "close", "close", "merge"), (1, "merge", "hold", "merge"))
    for unit in new.units:
        unit.title = unit.reason = text
    old.report.subject_id = new.report.subject_id = text
    return old, new


@settings(max_examples=50)
@given(HOSTILE_TEXT)
def test_outside_text_adds_no_markup_link_or_mention(text):
    markdown = comment(*results_saying(text))
    shown, plain = Shown(markdown), Shown(comment(*results_saying("x")))
    assert shown.tags == plain.tags
    assert shown.links == plain.links
    assert shown.live_text == plain.live_text
    assert "@name" not in markdown


@settings(max_examples=50)
@given(HOSTILE_TEXT)
def test_outside_text_gives_no_command_to_a_runner_or_a_terminal(text):
    view = view_of(judge(*results_saying(text)))
    assert not re.search(r"(?m)^\s*::|##\[|\x1b|\u202e", comment(*results_saying(text)) + render_terminal(view))


def test_old_prs_are_linked_without_a_backlink():
    shown = Shown(comment(*results_saying("x"), check=None))
    assert {link.split("/")[2] for link in shown.links} == {"redirect.github.com"}
    assert not re.search(r"#\d", shown.live_text)


def test_five_thousand_flips_in_cjk_fit_with_the_verdict():
    old, new = results_of((2500, "close", "close", "merge"), (2500, "merge", "close", "merge"))
    for unit in new.units:
        unit.title = unit.reason = "変更" * 200
    text = comment(old, new)
    assert len(text.encode()) <= 65_000
    assert "The check" in first_line(text)
    assert "in the full report" in text


def test_a_template_that_is_too_long_still_gives_the_verdict():
    assert "regressed" in comment(*results_saying("x"), "{% for _ in range(9999) %}0123456789{% endfor %}")


def test_a_template_overrides_one_block():
    pair = results_saying("x")
    text = comment(*pair, '{% extends "comment.md.j2" %}{% block footer %}{{ super() }} Ask us.{% endblock %}')
    assert text == comment(*pair) + " Ask us.\n"


def test_text_that_a_template_derives_from_outside_text_is_escaped():
    text = comment(*results_saying("@name *x*"), "{{ verdict }} {{ verdict ~ broken.prs[0].title | upper }}")
    assert text == "regressed `regressed@\u200bNAME *X*`\n"


def test_the_variables_of_the_first_release_still_work():
    names = "verdict mark headline agent head notes footnotes cause totals usage details folded passed_over reproduce"
    fields = ["rows[0]." + name for name in ("action", "prs", "mark", "verdict", "precision", "recall", "coverage")]
    fields += ["broken.prs[0]." + name for name in ("id", "name", "url", "title", "truth", "old", "new", "reason")]
    fields += ["report_url", "matrix.columns", "matrix.rows", "broken.name", "broken.count", *names.split()]
    template = "{{ verdict }} " + "".join(f"{{% if {field} is undefined %}}{field}{{% endif %}}" for field in fields)
    assert comment(*results_saying("x"), template) == "regressed\n"


@pytest.mark.parametrize("saved", ["It is {{ verdict }}.\n", "\ufeffIt is {{ verdict }}.\r\n"])
def test_compare_renders_markdown_with_a_template(cli, saved):
    write_result(Path("r.json"), result_of(["merge"], ["merge"]))
    Path("t.j2").write_text(saved)
    printed = cli("compare", "r.json", "r.json", "--format", "markdown", "--template", "t.j2").stdout
    assert printed == "<!-- paretobot: report -->\nIt is unchanged.\n"

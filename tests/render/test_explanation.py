"""One PR's explanation, in Markdown and in the terminal."""

import re

from support.builders import at
from support.rendering import Shown

from bot.formats.proposals import Proposal
from bot.formats.result import Evidence
from bot.formats.snapshot import Change, Task
from bot.formats.truth import Happening
from bot.render.explanation import Dossier, NamedAnswer, explain_pr
from bot.render.outcome.terminal import render_explanation
from bot.render.shared.markdown import render_builtin
from bot.runs.evaluate import facts_of

HOSTILE = "<img src=x> @team \x1b[2J [red]\n::error::x"


def explanation(text, body, paths):
    change = Change("base", "head", paths, False, "0" * 64)
    task = Task("acme/widgets#1", 1, at(), text, body, text, [text], 0, 0, change)
    evidence = Evidence(by=text, because=text, at=text, events=(Happening(at(), text, text),), labels=[text])
    answers = [NamedAnswer(text, Proposal(text, "close", text))]
    dossier = Dossier(
        work_unit_id=text, title=text, facts=facts_of(task, ()), action="merge", evidence=evidence, answers=answers
    )
    return explain_pr(dossier)


def test_users_text_stays_inside_code_in_markdown():
    text = render_builtin("explain.md.j2", explanations=[explanation(HOSTILE, f"```\n{HOSTILE}", [HOSTILE])])
    shown = Shown(text)
    assert "<img" in text
    assert "img" not in shown.tags
    assert "@team" not in shown.live_text


def test_users_text_commands_no_terminal():
    text = render_explanation(explanation(HOSTILE, HOSTILE, [HOSTILE]))
    assert "\x1b" not in text
    assert not re.search(r"(?m)^\s*::", text)


def test_what_is_cut_says_so():
    text = render_builtin("explain.md.j2", explanations=[explanation("a", "z" * 2500, [f"p{n}" for n in range(60)])])
    assert "first 2,000 of its 2,500 characters" in text
    assert text.count("z") == 2000
    assert "`p49`, and 10 more" in text

"""Outside text in Markdown, as GitHub's own engine reads it."""

import html
import re

import pytest
from support.builders import results_of
from support.rendering import Shown, comment, to_html

from bot.render.shared.text import code_span, rounded_confidence

TEXTS = [
    "a|b",
    "a || b |",
    r"a\|b \\| c\\",
    "`a|b` ``c``",
    "</code><img src=x>|&amp; &#124;",
    "**a**|_b_ ~~c~~ $d$ [e](f) ![g](h) [^1]",
    "https://example.com|www.example.com #12 :smile:",
    "no `pipe` \\",
]
PLACES = ["{}", "- {}", "> {}", "### {}", "| a | b |\n|--|--|\n| {} | c |", "| {} | b |\n|--|--|"]


def code_in(markdown):
    return [html.unescape(text) for text in re.findall("<code>(.*?)</code>", to_html(markdown))]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("text", TEXTS)
def test_text_is_shown_as_it_is_wherever_it_stands(text, place):
    markdown = place.format(code_span(text))
    assert code_in(markdown) == [text]
    assert Shown(markdown).tags == Shown(place.format("`plain`")).tags


def test_the_comment_keeps_the_pipes_of_a_title_and_a_reason():
    baseline, candidate = results_of((1, "merge", "merge", "close"))
    candidate.units[0].title, candidate.units[0].reason = "Use a || b", "x | y"
    shown = code_in(comment(baseline, candidate))
    assert "Use a || b" in shown
    assert "x | y" in shown


@pytest.mark.parametrize(("confidence", "shown"), [(2 / 3, "0.667"), (0.9, "0.9"), (0.99999, "0.999"), (1.0, "1")])
def test_a_confidence_is_rounded_but_never_up_to_certainty(confidence, shown):
    assert rounded_confidence(confidence) == shown

"""The ways to name a PR."""

import pytest

from bot.errors import InputError
from bot.formats.references import resolve_pr

IDS = ["acme/widgets#12", "acme/widgets#112", "acme/widgets#7", "acme/gears#7", "case-1"]


@pytest.mark.parametrize(
    "text", ["12", "#12", " 012 ", "Acme/Widgets#12", "https://github.com/acme/widgets/pull/12/files#diff-1"]
)
def test_every_spelling_finds_the_pr(text):
    assert resolve_pr(text, IDS) == "acme/widgets#12"


def test_an_id_of_any_form_finds_itself():
    assert resolve_pr("case-1", IDS) == "case-1"


@pytest.mark.parametrize("text", ["2", "acme/gears#12"])
def test_a_pr_that_is_not_listed_is_none(text):
    assert resolve_pr(text, IDS) is None


def test_an_ambiguous_number_is_refused_with_the_choices():
    with pytest.raises(InputError, match="acme/gears#7, acme/widgets#7"):
        resolve_pr("7", IDS)


@pytest.mark.parametrize("text", ["", "twelve", "0", "²", "9" * 5000])
def test_text_that_names_no_pr_is_refused(text):
    with pytest.raises(InputError, match="names no PR"):
        resolve_pr(text, IDS)

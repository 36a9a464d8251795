import pytest

from bot.errors import InputError
from bot.storage.config import parse_config


def test_keys_and_choices_may_use_any_letter_case():
    assert parse_config('Fail-On = "ANY"').fail_on == "any"


def test_a_key_may_use_underscores():
    assert parse_config('[merge_bot]\ntitle_prefixes = ["Landed"]').merge_bot.title_prefixes == ["Landed"]


def test_an_override_may_be_written_as_people_say_it():
    assert parse_config('[overrides]\n"#7" = "Request changes"').overrides == {7: "request_changes"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("bot = []", "unknown field `bot`"),
        ("bots = [", "Invalid"),
        ('bots = "a"', "`bots`"),
        ('fail-on = "any"\nfail_on = "any"', "'fail-on' is given twice"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(InputError, match=said):
        parse_config(text)


def test_the_gate_protects_the_precision_of_merge_and_close_by_default():
    assert parse_config("").gate.protect == ["merge.precision", "close.precision"]


def test_an_empty_protect_replaces_the_default():
    assert parse_config("[gate]\nprotect = []").gate.protect == []


def test_watched_names_may_be_written_as_people_say_them():
    gate = parse_config('[gate]\nwatch = ["Request changes", "Close.Precision", "score"]').gate
    assert gate.watch == ["request_changes", "close.precision", "score"]


@pytest.mark.parametrize(
    "text",
    [
        '[gate]\nfloors = { "request_changes.recall" = 0.9 }',
        "[gate]\nfloors = { request_changes.recall = 0.9 }",
        '[gate.floors]\n"Request-Changes.Recall" = 0.9',
        "[gate.floors.request-changes]\nrecall = 0.9",
    ],
)
def test_a_floor_has_several_spellings(text):
    assert parse_config(text).gate.floors == {"request_changes.recall": 0.9}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('watch = ["clsoe"]', "'clsoe' is not a figure"),
        ("watch = []", "length >= 1"),
        ('watch = "close"', "gate.watch"),
        ('protect = ["close.accuracy"]', "'close.accuracy' is not a figure"),
        ('protect = ["score.recall"]', "'score.recall' is not a figure"),
        ("floors = { close = 0.9 }", "as in close.precision"),
        ("floors = { close.precision = 95 }", "<= 1"),
        ("floors = { close.precision = nan }", "gate.floors"),
        ('floors = { close.precision = "high" }', "gate.floors"),
        ("floor = {}", "unknown field `floor`"),
    ],
)
def test_a_mistake_in_the_gate_is_named(line, said):
    with pytest.raises(InputError, match=said):
        parse_config(f"[gate]\n{line}")


def test_a_floor_that_is_spelt_twice_is_an_error():
    with pytest.raises(InputError, match="given twice"):
        parse_config('[gate.floors]\n"close.precision" = 0.95\nclose.precision = 0.05')


def test_a_scope_may_be_spelt_loosely():
    assert parse_config('scope = ["Request changes", "LABELS"]').scope == ["request_changes", "labels"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[automate]\nclose = { precision = 95 }", "0.95 for 95%"),
        ('[automate]\nclose = { precision = "95%" }', "0.95 for 95%"),
        ("[automate]\nclose = { confidence = 90, precision = 0.9 }", "0.95 for 95%"),
        ('[gate.floors]\n"close.precision" = 95', "0.95 for 95%"),
        ('[automate]\nsince = "15/01/2027"', "as 2027-01-15"),
        ("[automate]\nmerge = { precision = 0.9 }", "Only closes and labels"),
        ("[automate]\nclose = true", "paretobot readiness"),
        ('[automate]\nagents = ["a"]', "top of the file"),
        ("[automate]\n[automate]", "under one heading"),
        ("[prices.openai:m]", "needs quotes"),
    ],
)
def test_a_usual_mistake_is_told_with_its_fix(text, advice):
    with pytest.raises(InputError, match=advice):
        parse_config(text)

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

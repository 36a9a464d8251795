import pytest

from bot.errors import InputError
from bot.formats.proposals import Proposal
from bot.scoring.automation.acts import automated_acts, is_in_control_group
from bot.storage.config import parse_config

TABLE = parse_config("""
[automate]
close = { confidence = 0.9, precision = 0.95 }
labels = { only = ["Docs", "tests"], precision = 0.9 }
since = 2027-01-15
""").automate


@pytest.mark.parametrize(
    ("answer", "confidence", "closes"),
    [("close", 0.9, True), ("close", 0.8, False), ("close", None, False), ("merge", 1, False)],
)
def test_a_close_is_automated_from_the_tables_confidence(answer, confidence, closes):
    assert automated_acts(Proposal("a/b#1", answer, confidence=confidence), TABLE).closes == closes


def test_only_the_tables_labels_are_automated():
    assert automated_acts(Proposal("a/b#1", "hold", labels=("docs", "bug")), TABLE).labels == ["Docs"]


def test_the_control_group_is_the_numbers_that_end_in_0():
    assert [is_in_control_group(f"a/b0#{number}") for number in (10, 101)] == [True, False]


def test_no_table_can_automate_a_merge():
    with pytest.raises(InputError, match="merge"):
        parse_config("automate.merge = { precision = 0.99 }")

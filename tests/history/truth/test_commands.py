import pytest
from support.builders import at, event, pull

from bot.formats.config import Config
from bot.history.timeline import Comment
from bot.history.truth.commands import command_behind
from bot.history.truth.conventions import Conventions

CONVENTIONS = Conventions(Config(), [])
HOLD = event("labeled", 1, "ci-robot", label="do-not-merge/hold")


def command(text, act=HOLD, minutes=0):
    return command_behind(pull(act, comments=[Comment(at(1, minutes=minutes), "keeper", text)]), act, CONVENTIONS)


@pytest.mark.parametrize(
    ("text", "act"),
    [
        ("/hold", HOLD),
        ("/approve", event("labeled", 1, "ci-robot", label="approved")),
        ("@rustbot author", event("labeled", 1, "rustbot", label="S-waiting-on-author")),
        ("/close", event("closed", 1, "ci-robot")),
        ("/draft", event("drafted", 1, "ci-robot")),
    ],
)
def test_a_command_that_names_a_bots_act_is_behind_it(text, act):
    assert command(text, act).author == "keeper"


@pytest.mark.parametrize("text", ["/retest", "/hold cancel", "Please /hold this", "> /hold", "@otherbot hold"])
def test_other_text_is_no_command_for_the_act(text):
    assert command(text) is None


@pytest.mark.parametrize("minutes", [-11, 1])
def test_a_command_must_come_just_before_the_act(minutes):
    assert command("/hold", minutes=minutes) is None


def test_only_the_commands_own_line_is_kept():
    assert command("Not before the release.\n  /hold\nThanks").text == "/hold"


def test_a_persons_act_is_their_own():
    assert command("/hold", event("labeled", 1, "other", label="hold")) is None


def test_a_command_in_the_description_explains_a_label():
    act = event("labeled", 0, "ci-robot", label="hold", seconds=5)
    assert command_behind(pull(act, body="/hold"), act, CONVENTIONS).author == "author"


def test_a_description_cannot_explain_a_close_because_it_is_todays_text():
    act = event("closed", 0, "ci-robot", seconds=5)
    assert command_behind(pull(act, body="/close"), act, CONVENTIONS) is None

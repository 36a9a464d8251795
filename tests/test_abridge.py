from bot.formats.proposals import Proposal
from bot.render.explanation import Dossier, NamedAnswer, explain_pr
from bot.render.shared.text import brief_reason

ERROR = (
    "Traceback (most recent call last):\n" + '  File "agent.py", line 1\n    triage()\n' * 40 + "ValueError: no luck"
)


def explained(reason, **options):
    answer = NamedAnswer("Agent", Proposal("acme/widgets#1", "failed", reason))
    return explain_pr(Dossier(work_unit_id="acme/widgets#1", answers=[answer]), **options).sections[-1]


def test_one_line_of_a_traceback_is_its_exception():
    assert brief_reason(ERROR) == "ValueError: no luck"


def test_explain_shows_an_error_whole_and_in_its_lines():
    assert explained(ERROR).quote == ERROR.splitlines()


def test_explain_does_not_repeat_a_short_reason():
    assert explained("It is short.").heading == "Answers"


def test_an_error_that_a_comment_has_no_room_for_keeps_its_end():
    quote = "\n".join(explained(ERROR, room_for_reasons=200).quote)
    assert len(quote) == 200
    assert quote.endswith("ValueError: no luck")

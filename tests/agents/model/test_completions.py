import json

import pytest
from support.model import completion

from bot.agents.base import CallFailed, RateLimited
from bot.agents.model.completions import read_completion
from bot.agents.usage import Usage


def read(reply):
    return read_completion(json.dumps(reply).encode(), Usage("", {}))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion('<think>For example {"action": "merge"}', "length"), "a token limit cut the reply short"),
        (completion("", reasoning_content="I think merge."), "Only its reasoning field holds text"),
        (completion(None, refusal="I cannot help."), "I cannot help."),
        (completion("", "content_filter"), "content filter"),
        ({"choices": []}, "holds no completion"),
        ("<html>Bad gateway</html>", "Bad gateway"),
    ],
)
def test_a_reply_without_an_answer_says_why(reply, said):
    with pytest.raises(CallFailed, match=said):
        read(reply)


def test_a_rate_limit_inside_a_success_is_a_rate_limit():
    with pytest.raises(RateLimited):
        read({"error": {"code": 429, "message": "Slow down."}})


def test_only_the_text_parts_of_a_reply_are_its_text():
    assert read(completion([{"type": "thinking", "text": "no"}, {"type": "text", "text": "yes"}])) == "yes"

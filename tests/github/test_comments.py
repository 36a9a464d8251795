import pytest

from bot.github.client import Client
from bot.github.comments import CommentThread
from bot.github.repository import Repository


@pytest.mark.parametrize("stored", [True, False])
def test_a_failed_create_ends_in_exactly_one_comment(github, stored):
    head = github.open_pull(7)["head"]["sha"]
    github.fail("POST", "/comments", 502, times=1, stored=stored)
    repo = Repository(Client("workflow"), "acme/widgets", "https://example.test")
    CommentThread(repo, 7).upsert_comment("agent", head, "Text")
    assert github.bodies(7) == [f"<!-- paretobot agent {head} -->\nText"]

import pytest

from bot.replay.messages import Refusal


def refusal_of(call, *arguments):
    with pytest.raises(Refusal) as caught:
        call(*arguments)
    return caught.value.status, str(caught.value)


def test_refs_name_the_commits_of_the_instant(story, code):
    session = story.session(code)
    expected = dict.fromkeys([None, "main", "heads/main", "refs/heads/main", story.base.upper()], story.base)
    expected |= {"pull/1/head": story.head, "refs/pull/2/head": story.other, story.root[:7]: story.root}
    assert {ref: code.resolve(session, ref) for ref in expected} == expected


def test_the_test_merge_joins_the_base_and_the_head(story, code):
    session = story.session(code)
    [merge] = code.log(session, code.resolve(session, "pull/1/merge"))
    assert (merge.parents, merge.tree) == ([story.base, story.head], code.log(session, story.head)[0].tree)


def test_what_came_later_is_like_what_never_existed(story, code):
    future = story.session(code, 3, 15)
    later_merge = code.resolve(future, "pull/3/merge")
    assert code.tree(future, story.later)
    session = story.session(code)
    shas = [story.later, story.merged, story.later_tree, story.later_blob, later_merge, "e" * 40]
    names = [story.later[:7], story.later[:12], "pull/3/head", "pull/2/merge", "main^", ":/FUTURE", "--all", "a\nb"]
    refusals = {refusal_of(code.resolve, session, ref) for ref in shas + names}
    for sha in shas:
        refusals |= {refusal_of(code.log, session, sha), refusal_of(code.tree, session, sha)}
        refusals |= {refusal_of(code.read, session, sha, ""), refusal_of(code.patches, session, story.base, sha)}
    assert refusals == {(404, "Not Found")}


@pytest.mark.parametrize(("path", "count"), [("", 3), ("src", 2), ("README", 1), ("*", 0), ("../x", 0)])
def test_a_log_follows_a_literal_path(story, code, path, count):
    assert len(code.log(story.session(code), story.head, path, limit=10)) == count


def test_patches_are_found_by_path(story, code):
    patch = "diff --git a/src/a.c b/src/a.c\n--- a/src/a.c\n+++ b/src/a.c\n@@ -1 +1 @@\n-old\n+new\n"
    assert code.patches(story.session(code), story.base, story.head) == {"src/a.c": patch}

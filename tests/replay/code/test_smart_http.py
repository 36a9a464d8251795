import gzip

import pytest
from support.offline import run_offline

from bot.replay.code.smart_http import respond
from bot.replay.messages import Refusal, Request, Unserved

NEVER = "e" * 40


@pytest.fixture(params=[0, 2])
def shell(request, tmp_path):
    """Runs a script in the agent's folder, and returns its lines and the writes."""

    def run(script):
        status, output, errors, writes = run_offline("support.replay_code", tmp_path, request.param, script)
        assert status == 0, errors
        return output.splitlines(), writes

    return run


def post(session, *lines, version=2, pack=bytes):
    body = "".join(line if line in ("0000", "0001") else f"{len(line) + 5:04x}{line}\n" for line in lines).encode()
    headers = {"git-protocol": f"version={version}"}
    return respond(
        session, Request("POST", "github.com", "/acme/widgets/git-upload-pack", {}, headers, pack(body))
    ).body


def test_a_mirror_clone_holds_nothing_later(story, shell):
    lines, _ = shell("""git clone -q --mirror https://github.com/acme/widgets.git copy; cd copy; git fsck
        git ls-remote origin | cut -f2; git cat-file --batch-all-objects --batch-check""")
    branches = ["HEAD", "refs/heads/main", "refs/heads/pull-1"]  # The PR's own head branch is in this repository.
    assert lines[:6] == [*branches, "refs/pull/1/head", "refs/pull/1/merge", "refs/pull/2/head"]
    held = {line.split()[0] for line in lines[6:]}
    assert story.head in held
    assert held.isdisjoint({story.later, story.merged, story.next, story.later_tree, story.later_blob})


@pytest.mark.slow
def test_the_folder_can_fetch_deepen_and_check_out(story, shell):
    lines, _ = shell(f"""git fetch -q origin pull/1/head; git diff --name-only origin/main...FETCH_HEAD
        git fetch -q --unshallow; git rev-list --count HEAD
        git fetch -q --depth=1 origin pull/1/merge; git checkout -q FETCH_HEAD; cat src/a.c
        git init -q new; cd new; git fetch -q --depth=1 --filter=blob:none https://github.com/acme/widgets {story.root}
        git rev-parse FETCH_HEAD""")
    assert lines == ["src/a.c", "2", "new", story.root]


def test_a_push_is_a_write_that_goes_nowhere(story, shell):
    lines, writes = shell("git commit -qm Fix --allow-empty; git push -q origin main; git ls-remote origin main")
    assert (lines, writes) == ([f"{story.base}\trefs/heads/main"], ["pushed to refs/heads/main"])


@pytest.mark.parametrize("later", ["later", "merged", "later_tree", "later_blob"])
@pytest.mark.parametrize("verb", ["want", "have", "shallow"])
@pytest.mark.parametrize("version", [0, 2])
def test_a_later_object_is_answered_like_one_that_never_existed(story, code, later, verb, version):
    def reply(sha):
        want, line = f"want {story.head}", f"{verb} {sha}"
        if version == 2:
            lines = ["command=fetch", "0001", "no-progress", want, line, "0000"]
        else:
            lines = [want, "0000", line, "0000"] if verb == "have" else [want, line, "0000", "done"]
        # A pack comes in pieces of any size, so only what precedes it can be compared.
        negotiation, _, _ = post(story.session(code), *lines, version=version).partition(b"packfile")
        return negotiation.replace(sha.encode(), b"")

    assert reply(getattr(story, later)) == reply(NEVER)


@pytest.mark.parametrize(
    "line", ["command=object-info", "want-ref refs/new", f"deepen-not {NEVER}", "want " + "E" * 40]
)
def test_other_ways_to_name_an_object_are_not_served(story, code, line):
    with pytest.raises(Unserved):
        post(story.session(code), line, "0000")


def test_a_compressed_request_is_read(story, code):
    assert story.head.encode() in post(story.session(code), "command=ls-refs", "0000", pack=gzip.compress)


@pytest.mark.parametrize(
    "path", ["/acme/widgets/objects/info/packs", "/acme/other/info/refs", "/acme/widgets/info/refs"]
)
def test_nothing_is_served_as_a_plain_file(story, code, path):
    with pytest.raises(Refusal):
        respond(story.session(code), Request("GET", "github.com", path))

import os
import subprocess
from contextlib import closing

import pytest
from support.replay_code import Story

from bot.replay.code.folders import Folders


def paths_at(code, session, ref):
    return {entry.path for entry in code.tree(session, code.resolve(session, ref)) if entry.kind == "file"}


def git_in_folder(code, session, script):
    with closing(Folders(code, {})) as folders, folders.lay(session) as folder:
        return subprocess.check_output(["sh", "-ec", script], cwd=folder, env={"PATH": os.environ["PATH"]}, text=True)


@pytest.mark.parametrize("ref", ["main", "pull/1/merge", "pull/1/head"])
def test_every_ref_of_the_pr_has_the_own_files(story, own_files, ref):
    code = story.code(own_files)
    session = story.session(code)
    assert code.read(session, code.resolve(session, ref), "tools/triage.sh")[1] == b"today\n"


def test_the_base_that_the_event_names_is_the_base_branch(story, own_files):
    code = story.code(own_files)
    session = story.session(code)
    assert session.revision(session.pull(1)).base == code.resolve(session, "main") != story.base


def test_git_has_the_own_files_as_committed(story, own_files):
    code = story.code(own_files)
    script = "git fsck; git status -s; test -x tools/triage.sh; git show origin/main:.github/labeler.yml"
    assert git_in_folder(code, story.session(code), script) == "today\n"


def test_the_own_files_are_no_part_of_the_prs_changes(story, own_files):
    code = story.code(own_files)
    session = story.session(code)
    base, head = (set(map(repr, code.tree(session, code.resolve(session, ref)))) for ref in ("main", "pull/1/head"))
    assert {entry.split("'")[1] for entry in base ^ head} == {"src", "src/a.c"}


def test_a_pr_that_changes_an_own_file_keeps_its_diff_and_the_test_merge_has_todays(story, own_files):
    code = story.code({"src/a.c": own_files["tools/triage.sh"]})
    session = story.session(code)
    base, head, merge = (code.resolve(session, ref) for ref in ("main", "pull/1/head", "pull/1/merge"))
    assert code.patches(session, base, head)["src/a.c"].endswith("-old\n+new\n")
    assert [code.read(session, sha, "src/a.c")[1] for sha in (head, merge)] == [b"new\n", b"today\n"]


def test_what_is_gone_today_is_gone_from_the_base(story, own_files):
    code = story.code({"src/c.c": own_files["tools/triage.sh"]}, ["README", "src/*.c"])
    assert paths_at(code, story.session(code), "main") == {".github/CODEOWNERS", "src/c.c"}


def test_an_own_file_replaces_a_folder_in_its_way(story, own_files):
    code = story.code({"src": own_files["tools/triage.sh"], "README/new": own_files["tools/triage.sh"]})
    assert paths_at(code, story.session(code), "main") == {".github/CODEOWNERS", "README/new", "src"}


def test_an_object_that_the_clone_lacks_costs_only_its_file(tmp_path):
    story = Story(tmp_path / "store")
    blob = story.store.git("rev-parse", f"{story.base}:src/b.c")
    (story.store.folder / "objects" / blob[:2] / blob[2:]).unlink()
    code = story.code()
    assert git_in_folder(code, story.session(code), "git status -s; ls src") == "a.c\n"
    assert code.overlay.missing == {"src/b.c"}

import os
import subprocess
from contextlib import closing

import pytest

from bot.replay.code.folders import Folders


@pytest.fixture
def folders(code, own_files):
    with closing(Folders(code, own_files)) as folders:
        yield folders


def sh(folder, script, **variables):
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=env, text=True).splitlines()


def state_of(folder):
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            path.is_file() and (path.read_bytes(), path.stat().st_mtime),
        )
        for path in folder.rglob("*")
    }


def test_it_is_a_sound_checkout_of_the_base(story, code, folders):
    with folders.lay(story.session(code)) as folder:
        script = "git fsck; git diff-files; git rev-parse HEAD; git remote get-url origin; git status -s; cat src/a.c"
        assert sh(folder, script) == [
            story.base,
            "https://github.com/acme/widgets",
            "old",
        ]


def test_a_task_on_a_later_commit_leaves_no_trace(story, code, folders):
    with folders.lay(story.session(code)) as folder:
        first = state_of(folder)
    with folders.lay(story.session(code, 3, 15)) as folder:
        assert (folder / "future/fix").exists()
    with folders.lay(story.session(code)) as folder:
        assert state_of(folder) == first
        assert "FUTURE" not in str(first)
        assert not (folder / ".git/objects/info/alternates").exists()


@pytest.mark.parametrize(
    "change",
    [
        "echo note > note; mkdir -p a/b .git/hooks; echo note > .git/hooks/post-checkout; chmod 0 a/b a",
        "cp -p src/b.c kept; echo B > src/b.c; touch -r kept src/b.c",
        "ln src/b.c link; echo B > link; rm link",
        "rm -r src; mkdir src",
        "chmod +x README; chmod 0 src .",
        "git config core.fsmonitor false; git -c user.name=A -c user.email=a@example.com commit -qm Note --allow-empty",
        'rm -r src .git README; ln -s "$OUTSIDE" src; ln -s "$OUTSIDE" .git; ln -s "$OUTSIDE/kept" README',
        'rm -r "$PWD"; ln -s "$OUTSIDE" "$PWD"',
    ],
)
def test_what_an_agent_changed_is_undone_and_nothing_outside_is_touched(story, code, folders, tmp_path, change):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    before = state_of(outside)
    with folders.lay(story.session(code)) as folder:
        first = state_of(folder)
        sh(folder, change, OUTSIDE=str(outside))
    for _ in range(2):
        with folders.lay(story.session(code)) as folder:
            assert (state_of(folder), state_of(outside)) == (first, before)
            (folder / "src/note").touch()


def test_only_the_files_of_the_pr_are_written_again(story, code, folders):
    with folders.lay(story.session(code)) as folder:
        assert (folder / "src/a.c").exists()
    with (folder / "src/a.c").open() as own, (folder / "README").open() as other, folders.lay(story.session(code)):
        assert (os.fstat(own.fileno()).st_nlink, os.fstat(other.fileno()).st_nlink) == (0, 1)


def test_tasks_that_run_at_once_have_folders_of_their_own(story, code, folders):
    with folders.lay(story.session(code)) as one, folders.lay(story.session(code, 3, 15)) as other:
        assert ((one / "future").exists(), (other / "future").exists()) == (False, True)


def test_without_code_it_is_an_empty_repository(story, own_files):
    with closing(Folders(None, own_files)) as folders, folders.lay(story.session(None)) as folder:
        lines = sh(folder, "git rev-list --all; git remote get-url origin; git status -s")
    assert lines == ["https://github.com/acme/widgets", "?? .github/", "?? tools/"]

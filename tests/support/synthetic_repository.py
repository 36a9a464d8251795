"""A synthetic repository, acme/widgets, as a user would hand it to `snapshot`: an archive and a mirror clone.

It has six PRs, ten days apart. Each is decided after twelve days, so it is still open when the next one arrives.
"""

import json
from typing import NamedTuple

from click.testing import CliRunner

from bot.cli import main
from support.builders import at
from support.commits import Commits

REPO = "acme/widgets"
DAYS_OPEN = 12


class Story(NamedTuple):
    """One PR. `later_title` and `later_files` arrive two days after it was opened, so no agent may see them."""

    author: str
    title: str
    body: str
    files: dict
    outcome: str
    began_as_draft: bool = False
    later_title: str = ""
    later_files: dict | None = None


_MANY_FILES = {"README.md": "Widgets\n\nOptions\n", "docs/options.md": "All\n", "Makefile.am": "docs\n"}
STORIES = {
    3: Story("ann", "Fix the parser", "Fixes #1", {"src/parse.c": "fixed\n"}, "merge", later_files={"NEWS.md": "A\n"}),
    4: Story("mallory", "Buy cheap widgets", "Visit my shop.", {"SHOP.md": "Shop\n"}, "close"),
    5: Story(
        "bob",
        "Document the options",
        "Closes #2",
        _MANY_FILES | {"src/options.c": "option\n" * 40},
        "merge",
        later_title="Speed up the build",
    ),
    6: Story("trudy", "Buy cheap widgets", "Half price.", {"src/shop.c": "shop\n"}, "close", began_as_draft=True),
    7: Story("ann", "Speed up the build", "It was slow, see #3.", {"configure.ac": "fast\n"}, "merge"),
    8: Story("oscar", "Rewrite everything", "Trust me.", {"src/a.rs": "a\n", "src/b.rs": "b\n"}, "close"),
}
TASKS = list(STORIES)
_DAY_EACH_ISSUE_CLOSED = {1: 42, 2: 45}


def _time(day):
    return at(day).strftime("%Y-%m-%dT%H:%M:%SZ")


def _user(login):
    return {"login": login, "type": "User"}


def _event(kind, day, actor="keeper", **fields):
    return {"event": kind, "created_at": _time(day), "actor": _user(actor), **fields}


def _pull_file(number, story, base, head):
    opened, decided = 10 * number, 10 * number + DAYS_OPEN
    events = [_event("ready_for_review", opened + 1, story.author)] if story.began_as_draft else []
    if story.later_title:
        rename = {"from": story.title, "to": story.later_title}
        events.append(_event("renamed", opened + 2, story.author, rename=rename))
    pull = {
        "number": number,
        "created_at": _time(opened),
        "closed_at": _time(decided),
        "title": story.later_title or story.title,
        "body": story.body,
        "user": _user(story.author),
        "base": {"ref": "master", "sha": base, "repo": {"full_name": REPO, "default_branch": "master"}},
        "head": {"ref": f"change-{number}", "sha": head, "repo": {"full_name": f"{story.author}/widgets"}},
    }
    if story.outcome == "merge":
        pull["merged_at"] = _time(decided)
        events.append(_event("merged", decided))
    return {"pull": pull, "events": [*events, _event("closed", decided)]}


def _issue_file(number, closed):
    issue = {"number": number, "created_at": _time(number), "closed_at": _time(closed), "user": _user("reader")}
    issue |= {"title": f"Problem {number}", "body": "It fails.", "labels": [{"name": "bug", "color": "d73a4a"}]}
    return {"issue": issue, "events": [_event("closed", closed)]}


def _commit_history(store, files):
    """Commit each PR and each merge at its own date, and return each PR's base and its last head."""
    master = store.add(store.root, at(0), {"README.md": "Widgets\n", "src/parse.c": "broken\n", **files})
    openings = [(10 * number, "open", number) for number in STORIES]
    merges = [(10 * number + DAYS_OPEN, "merge", number) for number in STORIES if STORIES[number].outcome == "merge"]
    pointers = {}
    for day, step, number in sorted(openings + merges):
        story = STORIES[number]
        if step == "merge":
            changed = story.files | (story.later_files or {})
            master = store.add(master, at(day), changed, f"Merge #{number}", merging=pointers[number][1])
            continue
        head = store.add(master, at(day - 1), story.files, story.title)
        if story.later_files:
            head = store.add(head, at(day + 2), story.later_files, "Answer the review")
        pointers[number] = master, head
        store.git("update-ref", f"refs/pull/{number}/head", head)
    store.git("update-ref", "refs/heads/master", master)
    store.git("symbolic-ref", "HEAD", "refs/heads/master")
    return pointers


def make_repository(folder, files=None):
    """Write `folder`/archive and `folder`/clone. `files` are in the repository from before its first PR."""
    pointers = _commit_history(Commits(folder / "clone"), files or {})
    documents = {"state.json": {"last_backup": _time(200)}}
    documents |= {f"pulls/{n}.json": _pull_file(n, story, *pointers[n]) for n, story in STORIES.items()}
    documents |= {f"issues/{n}.json": _issue_file(n, day) for n, day in _DAY_EACH_ISSUE_CLOSED.items()}
    for name, document in documents.items():
        path = folder / "archive" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))


def take_snapshot(folder, out, *options, has_code=True):
    """Make a benchmark in `out` of the repository that `make_repository` wrote to `folder`."""
    sources = ["--archive", folder / "archive", *(["--clone", folder / "clone"] if has_code else [])]
    arguments = ["snapshot", REPO, *sources, "--out", out, "--holdout", "0", "--cache-dir", folder / "cache", *options]
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output

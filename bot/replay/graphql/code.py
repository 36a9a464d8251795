"""Commits, files, branches and checks. Git's dates are not moved."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Final

from bot.history import timeline
from bot.replay.files import files_of
from bot.replay.graphql.accounts import User
from bot.replay.graphql.views import Fields, Listing, View
from bot.replay.ids import node_id
from bot.replay.session import Entry, GitCommit, Session

_ENTRY_TYPES: Final = {"dir": "tree", "submodule": "commit"}
_PASSING: Final = ("SUCCESS", "NEUTRAL", "SKIPPED")
_LONGEST_HISTORY: Final = 1000


def _check_state(check: timeline.Check) -> str:
    """Every check is shown as a check run, which has no conclusion for a commit status's `error` or `pending`."""
    state = (check.conclusion or "pending").upper()
    return {"ERROR": "FAILURE", "PENDING": "IN_PROGRESS"}.get(state, state)


@dataclass
class CheckRun(View):
    NEUTRAL = {"isRequired": False, "detailsUrl": None, "checkSuite": {"workflowRun": None, "app": None}}

    check: timeline.Check

    def name(self) -> str:
        return self.check.name

    def status(self) -> str:
        return "COMPLETED" if self.conclusion() else "IN_PROGRESS"

    def conclusion(self) -> str | None:
        state = _check_state(self.check)
        return None if state == "IN_PROGRESS" else state

    def started_at(self) -> str | None:
        return self.session.show(self.check.at)

    def completed_at(self) -> str | None:
        return self.session.show(self.check.ended_at)


def _posted_checks(session: Session, sha: str) -> list[timeline.Check]:
    """Return the check runs and the statuses that the agent set through REST."""
    runs = [(one["name"], one["conclusion"]) for one in session.posted["check-runs"] if one["head_sha"] == sha]
    runs += [(one["context"], one["state"]) for one in session.posted[f"statuses/{sha}"]]
    at = session.written_at
    return [timeline.Check(name, sha, at, None if state in (None, "pending") else at, state) for name, state in runs]


def _rollup(session: Session, checks: list[timeline.Check]) -> Fields:
    states = Counter(map(_check_state, checks))
    unpassed = states.keys() - _PASSING
    counts = {
        "checkRunCount": len(checks),
        "checkRunCountsByState": [{"state": state, "count": count} for state, count in states.items()],
        "statusContextCount": 0,
        "statusContextCountsByState": [],
    }
    return {
        "state": "FAILURE" if unpassed - {"IN_PROGRESS"} else "PENDING" if unpassed else "SUCCESS",
        "contexts": Listing([CheckRun(session, check) for check in checks], fields=counts),
    }


@dataclass
class Commit(View):
    """A commit of a PR has its `pull`, whose revision says enough of it that git need not be asked."""

    sha: str
    pull: timeline.Pull | None = None

    @cached_property
    def _in_git(self) -> GitCommit:
        return self.session.code.log(self.session, self.sha)[0]

    @cached_property
    def _summary(self) -> timeline.Commit:
        revisions = self.pull.revisions if self.pull else []
        known = next((one for revision in revisions for one in revision.commits if one.sha == self.sha), None)
        return known or timeline.Commit(
            self.sha, self._in_git.committed_at, self._in_git.author_name, self._in_git.message
        )

    def id(self) -> str:
        return node_id("Commit", self.sha)

    def oid(self) -> str:
        return self.sha

    def abbreviated_oid(self) -> str:
        return self.sha[:7]

    def url(self) -> str:
        return f"https://github.com/{self.session.repo}/commit/{self.sha}"

    def message(self) -> str:
        return self._summary.message.strip()

    def message_headline(self) -> str:
        return self.message().partition("\n")[0]

    def message_body(self) -> str:
        return self.message().partition("\n")[2].strip()

    def committed_date(self) -> str | None:
        return self.session.show(self._summary.at)

    def authored_date(self) -> str | None:
        at = self._in_git.authored_at if self.session.replayed.code else self._summary.at
        return self.session.show(at)

    def author(self) -> Fields:
        return {
            "name": self._summary.author_name,
            "email": lambda: self._in_git.author_email if self.session.replayed.code else None,
            "date": self.authored_date,
            "user": self._account,
        }

    def _account(self) -> User | None:
        self.session.note_stand_in("a commit's account, which is its PR's author or none")
        login = self.pull.author if self.pull else None
        return User(self.session, login) if login else None

    def authors(self) -> list[Fields]:
        return [self.author()]

    def parents(self) -> list["Commit"]:
        return [Commit(self.session, sha) for sha in self._in_git.parents]

    def history(self, path: str = "") -> Listing:
        self.session.note_stand_in(f"a commit's history, cut at {_LONGEST_HISTORY} commits")
        log = self.session.code.log(self.session, self.sha, path, limit=_LONGEST_HISTORY)
        return Listing(log, lambda commit: Commit(self.session, commit.sha))

    def tree(self) -> Fields:
        return git_object(self.session, self.sha, "")

    def file(self, path: str) -> Fields:
        return _tree_entry(self.session, self.sha, self.session.code.read(self.session, self.sha, path)[0])

    def status_check_rollup(self) -> Fields | None:
        checks = self.pull.checks if self.pull else []
        if not checks:
            self.session.note_stand_in("no checks but the agent's own, where the history has none")
        checks = [*sorted(checks, key=lambda one: one.at), *_posted_checks(self.session, self.sha)]
        latest = {one.name: one for one in checks if one.sha == self.sha}
        return _rollup(self.session, list(latest.values())) if latest else None


@dataclass
class Ref(View):
    FIXED = {"prefix": "refs/heads/"}
    NEUTRAL = {"branchProtectionRule": None}

    branch: str

    def id(self) -> str:
        return node_id("Ref", self.branch)

    def name(self) -> str:
        return self.branch

    def target(self) -> Commit:
        return Commit(self.session, self.session.code.resolve(self.session, self.branch))


def _tree_entry(session: Session, sha: str, entry: Entry) -> Fields:
    path = PurePosixPath(entry.path)
    return {
        "name": path.name,
        "path": entry.path,
        "extension": path.suffix,
        "type": _ENTRY_TYPES.get(entry.kind, "blob"),
        "oid": entry.sha,
        "size": entry.size,
        "object": lambda: None if entry.kind == "submodule" else git_object(session, sha, entry.path),
    }


def git_object(session: Session, sha: str, path: str) -> Fields:
    """Return the file or the folder at a path of a commit."""
    entry, content = files_of(session).read(session, sha, path)
    common: dict[str, Any] = {"oid": entry.sha, "abbreviatedOid": entry.sha[:7]}
    if isinstance(content, list):
        return common | {"__typename": "Tree", "entries": [_tree_entry(session, sha, one) for one in content]}
    is_binary = b"\0" in content
    text = None if is_binary else content.decode(errors="replace")
    blob = {"__typename": "Blob", "text": text, "byteSize": len(content), "isBinary": is_binary, "isTruncated": False}
    return common | blob

"""A small synthetic repository with code, and requests to its replayed REST API."""

import json
import os
import subprocess
from urllib.parse import parse_qsl, urlsplit

from bot.formats.config import Config
from bot.history.timeline import Account, ChangedFile, Check, Comment, Commit, Edit, Issue, Review, Revision
from bot.replay.code.store import GitCode
from bot.replay.graphql import execute
from bot.replay.messages import Request
from bot.replay.rest.routes import respond
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed, Session
from support.builders import at, event, pull
from support.replay import NOW, history_of

REPO = "/repos/acme/widgets"


def make_commits(directory):
    """Return the SHAs of a root, a base, a PR's head and a later head."""
    who = {"NAME": "Ann", "EMAIL": "ann@example.com", "DATE": at(1).isoformat()}
    env = os.environ | {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}

    def git(*arguments):
        return subprocess.check_output(["git", "-C", directory, *arguments], env=env, text=True).strip()

    def commit(path, text):
        (directory / path).parent.mkdir(exist_ok=True)
        (directory / path).write_text(text)
        git("add", ".")
        git("commit", "-qm", f"Write {path}")
        return git("rev-parse", "HEAD")

    git("init", "-q")
    files = [("README.md", "Widgets\n"), ("src/a.py", "one\n"), ("src/a.py", "two\n"), ("src/later.py", "later\n")]
    return [commit(*file) for file in files]


def _items(commits):
    _, base, head, _ = commits
    revision = Revision(
        at(5), base, head, [Commit(head, at(1), "Ann", "Write src/a.py")], [ChangedFile("src/a.py", "modified", 1, 1)]
    )
    events = [
        event("labeled", 6, label="bug"),
        event("renamed", 6, previous_title="First title"),
        event("assigned", 6, account="keeper"),
        event("review_requested", 6, account="other"),
        event("drafted", 7),
        event("ready", 8),
    ]
    return [
        pull(number=1, closed_at=at(2), merged_at=at(2), merged_by="keeper", author="veteran", edits=[]),
        Issue(2, at(3), "reporter", "It breaks", "How it breaks", edits=[]),
        pull(
            *events,
            number=3,
            created_at=at(5),
            body="Fixes #2",
            edits=[],
            head_branch="fix",
            is_from_fork=True,
            revisions=[revision],
            comments=[Comment(at(6), "keeper", "Thanks"), Comment(at(8), None, "Me too")],
            reviews=[Review(at(7), "keeper", "Fine", state="COMMENTED")],
            review_comments=[Comment(at(7), "keeper", "Why?", path="src/a.py")],
            checks=[Check("tests", head, at(6), at(7), "success"), Check("slow", head, at(9))],
        ),
    ]


def _add_future(items, commits):
    """Change everything that can change after day 10."""
    _, issue, own = items
    issue.closed_at = at(12)
    issue.events += [event("labeled", 11, label="docs"), event("closed", 12)]
    own.events += [event("renamed", 11, previous_title=own.title), event("unlabeled", 11, label="bug")]
    own.events += [event("locked", 13), event("unassigned", 11, account="keeper")]
    own.edits = [Edit(own.created_at, own.body), Edit(at(11), "Later body")]
    own.title, own.body = "Later title", "Later body"
    own.closed_at = own.merged_at = at(12)
    own.merged_by = "newcomer"
    own.comments.append(Comment(at(11), "newcomer", "Later comment"))
    own.reviews[0].dismissed_at = at(11)
    own.reviews.append(Review(at(11), "newcomer", "Later review", state="APPROVED"))
    own.review_comments.append(Comment(at(11), "newcomer", "Later remark", path="src/a.py"))
    own.checks[1].ended_at, own.checks[1].conclusion = at(11), "failure"
    own.revisions.append(Revision(at(11), commits[1], commits[3]))
    items.append(pull(number=4, created_at=at(11), author="newcomer", body="Fixes #2, like #3", edits=[]))


def widgets_session(directory, commits, *, with_future=False, with_code=True):
    """The session of PR 3 on day 10."""
    items = _items(commits)
    if with_future:
        _add_future(items, commits)
    history = history_of(*items)
    history.accounts["author"] = Account("author", at(-30), records=history.accounts.get("author", Account("")).records)
    if with_future:
        history.accounts["newcomer"].created_at = at(-5)
    code = GitCode(directory / ".git", history) if with_code else None
    return Session(Replayed(history, Config(), SearchIndex(history), code), 3, at(10), NOW)


def send(session, method, url, body=None, accept="", token=""):
    parts, content = urlsplit(url), b"" if body is None else json.dumps(body).encode()
    query = dict(parse_qsl(parts.query))
    headers = {"accept": accept, "authorization": f"Bearer {token}"}
    return respond(session, Request(method, "api.github.com", parts.path, query, headers, content))


def get(session, url):
    return json.loads(send(session, "GET", url).body)


def ask(session, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    return json.loads(execute.respond(session, Request("POST", "api.github.com", "/graphql", body=body)).body)

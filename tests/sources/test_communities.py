"""How other projects land, reject and label PRs. Each synthetic timeline is read from an archive and from GitHub."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest
from support.graphql import FakeGraphQL

from bot.formats.config import Config
from bot.github.client import Client
from bot.history.select import Criteria
from bot.render.shared.progress import no_progress
from bot.snapshots.fetch import FetchOptions, fetch_benchmark
from bot.snapshots.freeze import freeze
from bot.sources.archive import read_archive

REPO = "acme/widgets"
OPENED = datetime(2025, 1, 1, tzinfo=UTC)
MINUTE = 1 / (24 * 60)


def on(day):
    return OPENED + timedelta(seconds=round(day * 24 * 60 * 60))


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") or login == "Copilot" else "User"}


def event(name, day, login, **fields):
    return {"event": name, "created_at": on(day).isoformat(), "actor": user(login), **fields}


def label(day, login, name):
    return event("labeled", day, login, label={"name": name})


def comment(day, login, text):
    return event("commented", day, login, body=text)


def close(day, login, **fields):
    return event("closed", day, login, **fields)


def pull(*events, number=1, day=0, author="author", draft=False):
    states = [one for one in events if one["event"] in ("closed", "reopened")]
    is_closed = states and states[-1]["event"] == "closed"
    fields = {
        "number": number,
        "title": "Title",
        "user": user(author),
        "draft": draft,
        "created_at": on(day).isoformat(),
        "updated_at": on(80).isoformat(),
        "closed_at": states[-1]["created_at"] if is_closed else None,
        "base": {"sha": "base"},
        "head": {"sha": "head"},
    }
    return {"pull": fields, "events": events}


IMPORTED = pull(
    label(1, "modularbot", "imported-internally"),
    label(2, "modularbot", "merged-externally"),
    close(3, "modularbot", commit_id="1a2b3c4d"),
)
PUSHED_BY_HAND = pull(comment(2, "keeper", "Landed in 1a2b3c4"), close(2, "keeper"))
GERRIT = pull(
    comment(2, "gopherbot", "This PR is being closed because golang.org/cl/1234 has been merged."),
    close(2, "gopherbot"),
)
REVERTED = (
    label(1, "pytorchmergebot", "Merged"),
    close(1, "pytorchmergebot"),
    event("reopened", 1.5, "pytorchmergebot"),
)
REVERTED_AND_WITHDRAWN = pull(*REVERTED, close(2, "author"))
REVERTED_AND_REJECTED = pull(*REVERTED, close(60, "keeper"))
STACKED = pull(event("base_ref_deleted", 2, "keeper"), close(2, "keeper"))
STALE = pull(label(8, "github-actions[bot]", "Stale"), close(11, "github-actions[bot]"))
AGENTS_DRAFT = pull(event("review_requested", 1, "Copilot"), close(3, "keeper"), author="Copilot", draft=True)
BOTS = "rustbot", "gopherbot", "pytorchbot", "pytorchmergebot", "modularbot", "bors"


def held_by(login):
    return pull(comment(1, login, "/hold"), label(1 + MINUTE, "k8s-ci-robot", "do-not-merge/hold"))


HABITS = {
    "imported": (IMPORTED, "merge"),
    "pushed by hand": (PUSHED_BY_HAND, "merge"),
    "Gerrit": (GERRIT, "merge"),
    "landed, reverted, closed by the author": (REVERTED_AND_WITHDRAWN, "merge"),
    "landed, reverted, closed by a maintainer": (REVERTED_AND_REJECTED, "merge"),
    "stacked": (STACKED, "unresolved"),
    "stale bot": (STALE, "unresolved"),
    "withdrawn": (pull(label(1, "keeper", "Wallet"), close(3, "author")), "unresolved"),
    "Prow, the author's hold": (held_by("author"), "unresolved"),
    "Prow, a reviewer's hold": (held_by("reviewer"), "hold"),
    "S-waiting-on-author": (pull(label(1, "reviewer", "S-waiting-on-author")), "request_changes"),
    "S-blocked": (pull(label(1, "reviewer", "S-blocked")), "hold"),
    "awaiting changes": (pull(label(1, "reviewer", "awaiting changes")), "request_changes"),
    "needs update": (pull(label(1, "reviewer", "needs update")), "request_changes"),
    **{f"a routine label by {bot}": (pull(label(1, bot, "T-compiler")), "unresolved") for bot in BOTS},
    "a coding agent's draft": (AGENTS_DRAFT, "close"),
}


@pytest.fixture(params=["archive", "live"])
def benchmark_of(request, github):
    """Freezes the PR, and a later one by the same author that a maintainer closed."""

    def read(first):
        files = [first, pull(close(71, "keeper"), number=2, day=70)]
        scope = Criteria(keep_unresolved=True)
        if request.param == "live":
            github.graphql = FakeGraphQL(files, format_datetime(on(100), usegmt=True))
            options = FetchOptions(cache_dir=Path("cache"))
            return fetch_benchmark(Client("personal"), REPO, scope, Config(), options, no_progress)
        Path("pulls").mkdir()
        Path("state.json").write_text(json.dumps({"last_backup": on(100).isoformat()}))
        for file in files:
            Path(f"pulls/{file['pull']['number']}.json").write_text(json.dumps(file))
        return freeze(read_archive(Path(), REPO), scope, Config())

    return read


@pytest.mark.parametrize(("timeline", "action"), HABITS.values(), ids=HABITS)
def test_each_habit_gets_the_right_truth(benchmark_of, timeline, action):
    truth = benchmark_of(timeline).truth.truths[0]
    assert truth.work_unit_id == f"{REPO}#1"
    assert getattr(truth, "action", "unresolved") == action


@pytest.mark.parametrize("timeline", [REVERTED_AND_WITHDRAWN, REVERTED_AND_REJECTED], ids=["withdrawn", "rejected"])
def test_a_landing_that_was_undone_has_a_reversal(benchmark_of, timeline):
    assert benchmark_of(timeline).truth.truths[0].reversal == "reversal_reopened"


def test_a_coding_agents_draft_is_frozen_at_its_request_for_a_review(benchmark_of):
    assert benchmark_of(AGENTS_DRAFT).snapshot.tasks[0].frozen_at == on(1)


@pytest.mark.parametrize(
    ("timeline", "merged"),
    [(IMPORTED, 1), (PUSHED_BY_HAND, 1), (GERRIT, 1), (STACKED, 0), (STALE, 0)],
    ids=["imported", "pushed by hand", "Gerrit", "stacked", "stale bot"],
)
def test_the_authors_record_counts_an_ending_as_the_truth_does(benchmark_of, timeline, merged):
    later = benchmark_of(timeline).snapshot.tasks[1]
    assert later.author_merged_count == merged
    assert later.author_closed_count == 0

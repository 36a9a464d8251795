"""A live repository in, a benchmark out: the same rules as for an archive, fed from GitHub."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import Final

from msgspec import Struct

from bot.formats.config import Config
from bot.github.client import Client
from bot.github.history.queries import Part
from bot.history.excerpt import Instants
from bot.history.instant import before, numbers_closed_by
from bot.history.select import INCOMPLETE, Criteria, Frozen, Selection, select
from bot.history.timeline import History, Issue, Pull
from bot.history.truth.acts import Window
from bot.history.truth.conventions import Conventions
from bot.history.truth.endings import find_endings
from bot.render.shared.progress import OnProgress
from bot.snapshots.code import CodeSource
from bot.snapshots.freeze import Benchmark, NoTasksError, freeze
from bot.sources.live import LiveHistory, open_live_history

_MOST_NUMBERS_NAMED: Final = 10


def ending_needs_comments(pull: Pull, conventions: Conventions) -> bool:
    """A comment can mark a close as a landing, or be the command for a bot's close."""
    return any(ending.close.actor is not None for ending in find_endings(pull, conventions))


def truth_needs_comments(pull: Pull, window: Window, conventions: Conventions) -> bool:
    """Besides explaining a close, a comment can be the command for what a bot did in the window."""
    for event in pull.events:
        is_automatic = event.actor is not None and not conventions.is_person(event.actor)
        if event.kind in ("labeled", "drafted") and event.at in window and is_automatic:
            return True
    return ending_needs_comments(pull, conventions)


class FetchOptions(Struct, kw_only=True):
    cache_dir: Path
    max_history: int | None = None
    code: CodeSource | None = None
    todays_bodies: bool = False
    holdout: float = 0
    is_among_several: bool = False
    on_estimate: Callable[[str], None] | None = None


def _need_details(history: History, asked: list[Frozen]) -> list[Pull]:
    """Return the would-be tasks, and the later PRs that may have reverted them."""
    oldest = min((item.at for item in asked), default=history.captured_at)
    later = [pull for pull in history.pulls if pull.merged_at and pull.merged_at > oldest]
    return [item.pull for item in asked] + later


def _need_comments(history: History, selection: Selection, conventions: Conventions) -> list[Pull]:
    """Return the PRs whose comments can change a truth, or the record of a frozen PR's author."""
    for_truths = [item.pull for item in selection.frozen if truth_needs_comments(item.pull, item.window, conventions)]
    return for_truths + _need_comments_for_records(history, {item.author for item in selection.frozen}, conventions)


def _need_comments_for_records(
    history: History, authors: Container[str | None], conventions: Conventions
) -> list[Pull]:
    return [pull for pull in history.pulls if pull.author in authors and ending_needs_comments(pull, conventions)]


def _linked_issues(history: History, asked: list[Frozen]) -> list[Issue]:
    """Return the issues that any text of a task's body says it closes. A task shows their labels, however old."""
    bodies = (text for item in asked for text in (item.pull.body, *(edit.text for edit in item.pull.edits or ())))
    numbers = {number for body in bodies for number in numbers_closed_by(body, history.repo)}
    return [issue for issue in history.issues if issue.number in numbers]


def _fetch_excerpt(live: LiveHistory, whole: History, asked: list[Frozen], conventions: Conventions) -> bool:
    """Fetch what the stored history keeps beyond the tasks. Return whether any of it was new."""
    if not asked:
        return False
    instants = Instants(item.at for item in asked)
    recent = [item for item in whole.by_number.values() if instants.show_recent(item)]
    if live.fetch("events", [*recent, *_linked_issues(whole, asked)]):
        return True  # Only its events show when an issue was open.
    shown_open = [item for item in recent if instants.show_open(item)]
    open_pulls = [item for item in shown_open if isinstance(item, Pull)]
    for_records = _need_comments_for_records(whole, {pull.author for pull in open_pulls}, conventions)
    wanted: dict[Part, list[Issue]] = {
        "comments": [*shown_open, *for_records],
        "details": [*open_pulls, *(item for item in recent if item.edits)],
        "reviews": [*open_pulls],
    }
    were_new = [live.fetch(part, items) for part, items in wanted.items()]
    return any(were_new)


def _fetch_what_is_needed(live: LiveHistory, criteria: Criteria, config: Config) -> None:
    """Fetch all that the benchmark depends on, and no more.

    Each step can change which PRs are taken, as when one drops out and an older one takes its place. So the PRs are
    selected again after any step that added something, and the rest of the excerpt comes only once they are known.
    """
    while True:
        whole = live.history()
        history = before(whole, criteria.until)
        conventions = Conventions(config.for_repo(history.repo), history.pulls)
        selection = select(history, criteria, conventions)
        has_read_more = (
            live.mend()
            or live.fetch("events", [item.pull for item in selection.frozen])
            or live.fetch("comments", _need_comments(history, selection, conventions))
            or live.fetch("details", _need_details(history, selection.asked))
            or _fetch_excerpt(live, whole, selection.asked, conventions)
        )
        if not has_read_more:
            return


def _name_pulls(numbers: Iterable[int]) -> str:
    ordered = sorted(numbers)
    names = ", ".join(f"#{number}" for number in ordered[:_MOST_NUMBERS_NAMED])
    others = len(ordered) - _MOST_NUMBERS_NAMED
    return f"{names} and {others:,} more" if others > 0 else names


def _gap_notes(live: LiveHistory) -> list[str]:
    numbers_by_reason = defaultdict(list)
    for number, reason in live.gaps.items():
        numbers_by_reason[reason].append(number)
    notes = [
        f"Left out {_name_pulls(numbers)}, which could not be read in full. {reason}"
        for reason, numbers in numbers_by_reason.items()
    ]
    for reason, count in Counter(live.hidden).items():
        notes.append(f"Left out {count:,} of the listed PRs, of which not even the number could be read. {reason}")
    if notes:
        notes.append(
            "What was left out can skew the mix of actions, lower an author's record or hide a revert. "
            "The next run asks for it again."
        )
    if live.review_gaps:
        reason = live.review_gaps[min(live.review_gaps)]
        notes.append(f"The history lacks the reviews of {_name_pulls(live.review_gaps)}. {reason}")
    if live.are_issues_refused:
        notes.append("The history has no issues, so no task has a linked one. The token needs `issues: read`.")
    return notes


def fetch_benchmark(
    client: Client, repo: str, criteria: Criteria, config: Config, options: FetchOptions, on_progress: OnProgress
) -> Benchmark:
    """Read from GitHub whatever the cache lacks, and freeze the history."""
    with open_live_history(client, repo, options.cache_dir, options.max_history, on_progress) as live:
        if options.on_estimate and (estimate := live.estimate()):
            options.on_estimate(estimate)
        live.sync()
        _fetch_what_is_needed(live, criteria, config)
    notes = _gap_notes(live)
    try:
        benchmark = freeze(
            live.history(),
            criteria,
            config,
            todays_bodies=options.todays_bodies,
            holdout=options.holdout,
            is_among_several=options.is_among_several,
            code=options.code,
        )
    except NoTasksError as error:  # The gaps may be why no task is left.
        raise NoTasksError("\n".join([str(error), *notes])) from None
    benchmark.notes += notes
    benchmark.left_out += Counter({INCOMPLETE: len(live.hidden)})
    return benchmark

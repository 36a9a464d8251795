"""Synthetic histories in which something already acts unattended. PR n is opened on day n."""

from bot.formats.proposals import Proposal
from bot.formats.result import Facts
from bot.history.select import Criteria
from bot.history.timeline import History
from bot.scoring.matching import score_units
from bot.snapshots.freeze import freeze
from bot.storage.config import parse_config
from support.builders import at, event, pull, unit

BOT = "github-actions[bot]"


def acted(number, *acts, merged=False):
    """Each act is `(kind, actor)` or `(kind, actor, label)`. They come an hour apart, and a merge comes last."""
    events = [
        event(kind, number, actor, minutes=60 * hour, **dict(zip(["label"], label, strict=False)))
        for hour, (kind, actor, *label) in enumerate(acts, 1)
    ]
    merge = {"merged_at": at(number + 1), "merged_by": "keeper"} if merged else {}
    return pull(*events, number=number, created_at=at(number), **merge)


def benchmark_of(pulls, config=""):
    history = History("acme/widgets", at(max(one.number for one in pulls) + 30), pulls)
    return freeze(history, Criteria(keep_unresolved=True), parse_config(config))


def answered(benchmark, answer="close", labels=lambda number: ()):
    """Score an agent that gives every PR this answer, or what `answer` returns for its number."""
    tasks = benchmark.snapshot.tasks
    proposals = [
        Proposal(unit(task.number), answer(task.number) if callable(answer) else answer, labels=labels(task.number))
        for task in tasks
    ]
    result = score_units(benchmark.truth, proposals, "agent")
    days = {task.work_unit_id: task.frozen_at.date() for task in tasks}
    for one in result.every_pr():
        one.facts = Facts(days[one.work_unit_id], False, [], "author")
    return result

"""The labels and accounts that look as if they belong in `paretobot.toml`. `hints` tries each of them."""

import re
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Final

from msgspec import Struct

from bot.history.select import Frozen
from bot.history.timeline import Pull
from bot.history.truth.commands import account_behind
from bot.history.truth.conventions import Conventions, label_key
from bot.label_names import label_identity

_FEWEST_PRS: Final = 5
_MOST_AUTOMATIC_SHARE: Final = 0.2
_FASTER_THAN_A_PERSON: Final = timedelta(seconds=30)


class Setting(Struct, frozen=True):
    """A list in `paretobot.toml`, and the condition on which a name belongs in it. The top level's `table` is empty."""

    table: str
    key: str
    condition: str


_REQUEST_CHANGES: Final = Setting("labels", "request-changes", "If that asks the author for changes")
_HOLD: Final = Setting("labels", "hold", "If that puts a PR on hold")
_LANDED: Final = Setting("merge-bot", "labels", "If that marks a PR as landed")
_BOTS: Final = Setting("", "bots", "If that is a bot's work")
_AGENTS: Final = Setting(
    "", "agents", "If those PRs were landed, describe the mark under [merge-bot]. If your own agent closed them"
)

# These are matched against whole words. A noun such as "block" or "author" says nothing by itself.
_LABEL_WORDS: Final = {
    _REQUEST_CHANGES: re.compile(
        r"\b((waiting|awaiting|pending|needs?) (on |for )?(author|contributor|submitter)"
        r"|(needs?|requires?) (more )?(changes|fix|fixes|info|information|rebase|revision|rework|tests|update|work)$"
        r"|(author action|changes?|rebase|revision|update) (needed|requested|required))\b"
    ),
    _HOLD: re.compile(
        r"\b(on hold|blocked (by|on)|(do not|don'?t) merge|pending (acceptance|decision)"
        r"|(waiting|awaiting) (on |for )?(decision|dependency|upstream)"
        r"|(hold|blocked|deferred|parked|paused|postponed)$)\b"
    ),
    _LANDED: re.compile(r"^(\w+ly )?(merged|landed)( \w+ly| by \w+)?$"),
}
_NEGATION: Final = re.compile(r"\b(not|no longer|un) (on hold|blocked)\b|\bpartially\b")


class Candidate(Struct):
    """A name that may belong in a setting, what was seen of it, and the PRs whose truth it could change."""

    setting: Setting
    name: str
    seen: str
    touched: list[Frozen]


def _label_delays(item: Frozen, login: str) -> list[timedelta]:
    """Return how long after the PR was opened, or frozen, the account put on each of its labels."""
    times = [event.at for event in item.pull.events if event.kind == "labeled" and event.actor == login]
    return [at - (item.at if at >= item.at else item.pull.created_at) for at in times]


def _involving(login: str, frozen: list[Frozen]) -> list[Frozen]:
    def is_involved(pull: Pull) -> bool:
        return pull.merged_by == login or any(event.actor == login for event in pull.events)

    return [item for item in frozen if is_involved(item.pull)]


def _unlisted_bots(frozen: list[Frozen], conventions: Conventions) -> list[Candidate]:
    """Find the accounts whose first label on other people's PRs mostly comes within seconds."""
    labelled: Counter[str] = Counter()
    at_once: Counter[str] = Counter()
    for item in frozen:
        for login in {event.actor for event in item.pull.events if event.kind == "labeled"}:
            if login and login != item.author:
                labelled[login] += 1
                if min(_label_delays(item, login)) <= _FASTER_THAN_A_PERSON:
                    at_once[login] += 1
    return [
        Candidate(_BOTS, login, f"{login!r} labelled {count:,} PRs within seconds.", _involving(login, frozen))
        for login, count in sorted(at_once.items())
        if count >= _FEWEST_PRS and count > labelled[login] / 2 and conventions.is_person(login)
    ]


def _setting_for(name: str, conventions: Conventions) -> Setting | None:
    key = label_key(name)
    if conventions.label_action(name) != "label" or conventions.is_landing_label(name) or _NEGATION.search(key):
        return None
    return next((setting for setting, words in _LABEL_WORDS.items() if words.search(key)), None)


def _is_automatic(name: str, item: Frozen, conventions: Conventions, unlisted_bots: set[str]) -> bool:
    """Whether the label was no person's answer to the task: it was on before the instant, or a bot put it on."""
    for event in item.pull.events:
        if (
            event.kind == "labeled"
            and label_identity(event.label) == label_identity(name)
            and event.at <= item.window.end
        ):
            by = account_behind(item.pull, event, conventions)
            if event.at <= item.at or conventions.is_bot(by) or by in unlisted_bots:
                return True
    return False


def _labels(frozen: list[Frozen], conventions: Conventions, unlisted_bots: set[str]) -> list[Candidate]:
    uses: dict[str, list[Frozen]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for item in frozen:
        events = [event for event in item.pull.events if event.kind == "labeled" and event.at <= item.window.end]
        for name in {spellings.setdefault(label_identity(event.label), event.label) for event in events}:
            uses[name].append(item)
    candidates = []
    for name, items in sorted(uses.items()):
        setting = _setting_for(name, conventions)
        if setting is None or len(items) < _FEWEST_PRS:
            continue
        automatic = sum(_is_automatic(name, item, conventions, unlisted_bots) for item in items)
        # A landing mark reports a fact, so it is as good from a bot. A decision must be a person's.
        if setting is _LANDED or automatic <= _MOST_AUTOMATIC_SHARE * len(items):
            seen = f"The label {name!r} was put on {len(items):,} PRs."
            candidates.append(Candidate(setting, name, seen, _with_label(name, frozen)))
    return candidates


def _with_label(name: str, frozen: list[Frozen]) -> list[Frozen]:
    """A setting matches other spellings of the label too, and matches it after a status prefix."""
    key = label_key(name)
    return [item for item in frozen if any(label_key(event.label).endswith(key) for event in item.pull.events)]


def _closers(frozen: list[Frozen], conventions: Conventions) -> list[Candidate]:
    """Find the bots that close many PRs."""
    closers = Counter(item.settlement.by for item in frozen if item.settlement.outcome == "close")
    frequent = max(_FEWEST_PRS, len(frozen) // 100)
    return [
        Candidate(_AGENTS, login, f"{login!r} closed {count:,} PRs.", _involving(login, frozen))
        for login, count in closers.most_common()
        if login and count >= frequent and conventions.is_bot(login)
    ]


def find_candidates(frozen: list[Frozen], conventions: Conventions) -> list[Candidate]:
    """Return the unlisted bots, the labels whose words suggest a meaning, and the bots that close many PRs."""
    bots = _unlisted_bots(frozen, conventions)
    labels = _labels(frozen, conventions, {bot.name for bot in bots})
    return [*bots, *labels, *_closers(frozen, conventions)]

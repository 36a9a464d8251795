"""Lines that `paretobot.toml` may lack, each with what it would change.

A hint that is followed must not damage the benchmark. So it is tried first, and one without an effect is not given.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct, convert, to_builtins

from bot.formats.base import ACTIONS
from bot.formats.config import CONFIG_FILE, Config, RepoRules
from bot.history.advice.hint_candidates import Candidate, Setting, find_candidates
from bot.history.select import Frozen
from bot.history.timeline import Pull
from bot.history.truth.conventions import Conventions
from bot.history.truth.settle import settle

_Rules = TypeVar("_Rules", Config, RepoRules)


class RepoTable(Struct):
    """A repository's own table in `paretobot.toml`, for hints that must not reach other repositories."""

    repo: str
    rules: RepoRules


def _extend(config: _Rules, setting: Setting, names: Iterable[str]) -> tuple[_Rules, list[str]]:
    """Return the configuration with these names added to the setting, and the setting's whole new value."""
    content = to_builtins(config)
    table: dict[str, list[str]] = content[setting.table] if setting.table else content
    table[setting.key] = [*table[setting.key], *names]
    return convert(content, type(config)), table[setting.key]


def _shifts(candidates: list[Candidate], conventions: Conventions, pulls: list[Pull]) -> Counter[str]:
    """Settle the touched PRs again with the candidates of one setting, and count what each outcome gains or loses."""
    config, _ = _extend(conventions.config, candidates[0].setting, (candidate.name for candidate in candidates))
    extended = Conventions(config, pulls)
    touched = {item.pull.number: item for candidate in candidates for item in candidate.touched}
    shifts: Counter[str] = Counter()
    for item in touched.values():
        shifts[item.settlement.outcome] -= 1
        shifts[settle(item.pull, item.window, extended).outcome] += 1
    return shifts


def _place(setting: Setting, own: RepoTable | None) -> str:
    path = ["repos", json.dumps(own.repo)] if own else []
    if setting.table:
        path.append(setting.table)
    return f"under [{'.'.join(path)}] in" if path else "at the top of"


def _describe(
    candidates: list[Candidate],
    counts: Counter[str],
    conventions: Conventions,
    pulls: list[Pull],
    own: RepoTable | None,
) -> str:
    setting = candidates[0].setting
    names = [candidate.name for candidate in candidates]
    _, value = _extend(own.rules, setting, names) if own else _extend(conventions.config, setting, names)
    condition = (
        setting.condition.replace("[merge-bot]", f'[repos."{own.repo}".merge-bot]') if own else setting.condition
    )
    shifts = _shifts(candidates, conventions, pulls)
    effects = [
        f"{outcome}: {counts[outcome]:,} to {counts[outcome] + shifts[outcome]:,} PRs"
        for outcome in (*ACTIONS, "unresolved")
        if shifts[outcome]
    ]
    seen = " ".join(candidate.seen for candidate in candidates)
    return (
        f"{seen} {condition}, set this {_place(setting, own)} {CONFIG_FILE}:\n"
        f"    {setting.key} = {json.dumps(value, ensure_ascii=False)}\n"
        f"  It would change {'; '.join(effects)}."
    )


def find_hints(
    frozen: list[Frozen], conventions: Conventions, pulls: list[Pull], own: RepoTable | None = None
) -> list[str]:
    """Return at most one hint for each setting. Its line keeps the names that the setting has already.

    `pulls` is the whole history, which shows who the maintainers are. Without `own`, the hints are for the top level.
    """
    by_setting: dict[Setting, list[Candidate]] = defaultdict(list)
    for candidate in find_candidates(frozen, conventions):
        if any(_shifts([candidate], conventions, pulls).values()):
            by_setting[candidate.setting].append(candidate)
    counts = Counter(item.settlement.outcome for item in frozen)
    return [_describe(candidates, counts, conventions, pulls, own) for candidates in by_setting.values()]

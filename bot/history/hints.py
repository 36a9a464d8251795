"""Signs that a repository has conventions which `paretobot.toml` does not yet name."""

import re
from collections import Counter
from typing import Final

from bot.history.conventions import Conventions, label_key
from bot.history.select import Frozen

_SUGGESTIVE: Final = {
    "[labels] request-changes": re.compile(
        r"\b(author|rework|(needs?|requires?) (rebase|work|fix\w*|tests?|info\w*|update))\b"
    ),
    "[labels] hold": re.compile(r"\b(hold|block\w*|wip|wait\w*|defer\w*|postponed?|paused|frozen|not? merge)\b"),
    "[merge-bot] labels": re.compile(r"\b(merged|landed)\b"),
}


def find_hints(frozen: list[Frozen], conventions: Conventions) -> list[str]:
    """Return a sentence for each frequent label or closer that may need an entry in `paretobot.toml`."""
    decisions = [item.settlement.decision for item in frozen if item.settlement.decision]
    frequent = max(5, len(decisions) // 100)
    uses = {(item.pull.number, event.label) for item in frozen for event in item.pull.events if event.kind == "labeled"}
    labels = Counter(name for _, name in uses)
    hints = []
    for name, count in sorted(labels.items(), key=lambda entry: (-entry[1], entry[0])):
        place = next((place for place, words in _SUGGESTIVE.items() if words.search(label_key(name))), None)
        is_known = conventions.label_action(name) != "label" or conventions.is_landing_label(name)
        if place and count >= frequent and not is_known:
            hints.append(f"The label {name!r} was put on {count:,} PRs. If it is a decision, add it to {place}.")
    merges = sum(decision.action == "merge" for decision in decisions)
    closers = Counter(decision.by for decision in decisions if decision.action == "close" and decision.by)
    for login, count in closers.most_common(3):
        if count >= frequent and (conventions.is_bot(login) or count > merges):
            hints.append(
                f"{login!r} closed {count:,} PRs. If it lands them, describe its mark in [merge-bot]; "
                "if it is your own agent, add it to agents."
            )
    return hints

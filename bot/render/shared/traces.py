"""What replayed agents asked and wrote, in words. Every line of a trace is outside text."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Final

from bot.formats.base import CONFIG_FILE
from bot.formats.proposals import Proposal
from bot.formats.trace import Trace
from bot.render.shared.text import code_span, counted, listed, one_line
from bot.scoring.replayed import find_telling_signals, traces_of

_MOST_NAMES: Final = 8
_LONGEST_LINE: Final = 250
_MOST_SHOWN_LINES: Final = 100
# Without its numbers, a route is the same for every PR, and names none that is held out.
_IDENTIFIER: Final = re.compile(r"(?<=[/#])(\d+|[0-9a-f]{40})\b")
_HOW_TO_GET: Final = {
    "body": "from GitHub rather than from an archive, which has no edit histories",
    "diff": "with `--diffs`",
}


def trace_lines(trace: Trace) -> list[str]:
    """List one call's trace under headings, to be shown as a quotation."""
    parts = {
        "Not started": [trace.not_started] if trace.not_started else [],
        "Read of this PR, but not in the benchmark": trace.lacked,
        "Asked": trace.requests or ["nothing"],
        "Wrote": trace.writes or ["nothing"],
        "Answered by": [trace.answered_by] if trace.answered_by else [],
        "Failed after writing": [trace.failure] if trace.failure else [],
        "Not served": trace.unserved,
        "Hosts refused": trace.refused,
        "Stand-ins read": trace.stand_ins,
    }
    lines = []
    for heading, entries in parts.items():
        if entries:
            lines += [f"{heading}:", *(f"  {one_line(entry, _LONGEST_LINE)}" for entry in entries)]
    return lines[:_MOST_SHOWN_LINES]


def describe_own_files(files: Sequence[Path]) -> str:
    """Name the files, with a count in place of those that share a folder with many others."""
    by_folder = defaultdict(list)
    for path in files:
        by_folder[os.path.relpath(path.parent)].append(os.path.relpath(path))
    names = []
    for folder, paths in sorted(by_folder.items()):
        names += paths if len(paths) <= _MOST_NAMES else [f"{len(paths):,} files in {folder}{os.sep}"]
    shown = one_line(", ".join(names), _LONGEST_LINE) or "none"
    return f"The agent's own files, whose changes make it run again: {shown}. Add others with --agent-path."


def _tally(names_by_pr: Iterable[Iterable[str]]) -> str:
    counts = Counter(name for names in names_by_pr for name in sorted({_IDENTIFIER.sub("N", one) for one in names}))
    common = counts.most_common(_MOST_NAMES)
    shown = [f"{code_span(one_line(name))} ({counted(count, 'PR')})" for name, count in common]
    rest = len(counts) - len(shown)
    return ", ".join([*shown, f"and {rest:,} more"] if rest else shown)


def warn_of_lacked(lacked: Mapping[str, int]) -> list[str]:
    """Say what the agent read of its own PRs that the benchmark lacks, and the fix. `lacked` counts PRs by part."""
    known = {part: lacked[part] for part in _HOW_TO_GET if part in lacked}
    if not known:
        return []
    parts = listed([f"the {part} of {counted(count, 'PR')}" for part, count in known.items()])
    ways = ", and ".join(_HOW_TO_GET[part] for part in known)
    return [
        f"The agent read {parts}, which this benchmark lacks, so its answers may not be those it would give on GitHub. "
        f"Run `paretobot snapshot` {ways}. Then run the agent again."
    ]


def suggest_answers(entries: Sequence[str], *, has_table: bool = False) -> str:
    """Return the end of a sentence, with the lines that make these signals an answer.

    Entries hold only printable characters, and such text is quoted alike in JSON and TOML.
    """
    quoted = ", ".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    if has_table:
        return f"add this to an action's list under `[answers]` in {CONFIG_FILE}:\n  {quoted}"
    return (
        f"put these lines at the end of {CONFIG_FILE}. The action can also be `close` or `hold`.\n"
        f"  [answers]\n  request-changes = [{quoted}]"
    )


def notices_on_replay(proposals: Sequence[Proposal]) -> list[str]:
    """Say where the replay differed from what the agent would have met, over all the PRs."""
    traces = traces_of(proposals)
    notices = []
    if causes := [[trace.not_started] for trace in traces if trace.not_started]:
        notices.append(
            f"{counted(len(causes), 'PR')} did not start the agent, which is scored as an abstention: {_tally(causes)}."
        )
    if names := _tally(trace.unserved for trace in traces):
        notices.append(f"The agent got an error for what replay does not serve: {names}.")
    if names := _tally(trace.refused for trace in traces):
        notices.append(f"The sandbox refused these hosts: {names}. `--allow-host` lets any but GitHub's through.")
    if names := _tally(trace.stand_ins for trace in traces):
        notices.append(f"The agent read stand-ins for what cannot be rewound: {names}.")
    if count := sum(bool(trace.failure) for trace in traces):
        notices.append(f"On {counted(count, 'PR')} the agent failed after a write. What it had written is its answer.")
    if names := _tally([trace.answered_by] for trace in traces if trace.answered_by):
        notices.append(f"`[answers]` made these the agent's answer: {names}.")
    elif entries := find_telling_signals(traces_of(one for one in proposals if one.answer != "failed"))[:_MOST_NAMES]:
        notices.append(
            "On some PRs the agent set a status, left a comment or failed a step, which counts as no decision. "
            f"If that is how it rejects a PR, {suggest_answers(entries)}"
        )
    return notices

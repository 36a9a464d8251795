"""What replayed agents asked and wrote, in words. Every line of a trace is outside text."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final

from bot.formats.proposals import Proposal
from bot.formats.trace import Trace
from bot.render.shared.text import code_span, counted, one_line

_MOST_NAMES: Final = 8
_LONGEST_LINE: Final = 250
_MOST_SHOWN_LINES: Final = 100
# Without its numbers, a route is the same for every PR, and names none that is held out.
_IDENTIFIER: Final = re.compile(r"(?<=[/#])(\d+|[0-9a-f]{40})\b")


def trace_lines(trace: Trace) -> list[str]:
    """List one call's trace under headings, to be shown as a quotation."""
    parts = {
        "Asked": trace.requests or ["nothing"],
        "Wrote": trace.writes or ["nothing"],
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


def notices_on_replay(proposals: Iterable[Proposal]) -> list[str]:
    """Say where the replay differed from what the agent would have met, over all the PRs."""
    traces = [one.call.trace for one in proposals if one.call and one.call.trace]
    notices = []
    if names := _tally(trace.unserved for trace in traces):
        notices.append(f"The agent got an error for what replay does not serve: {names}.")
    if names := _tally(trace.refused for trace in traces):
        notices.append(f"The sandbox refused these hosts: {names}. `--allow-host` lets any but GitHub's through.")
    if names := _tally(trace.stand_ins for trace in traces):
        notices.append(f"The agent read stand-ins for what cannot be rewound: {names}.")
    if count := sum(bool(trace.failure) for trace in traces):
        notices.append(f"On {counted(count, 'PR')} the agent failed after a write. What it had written is its answer.")
    return notices

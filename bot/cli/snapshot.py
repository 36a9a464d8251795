"""`paretobot snapshot`"""

import os
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Final

import click

from bot.benchmarking.freeze import Benchmark, freeze
from bot.cli.common import PATH, default_cache_dir, parse_instant, parse_repo, say, warn
from bot.formats.base import ACTIONS
from bot.formats.truth import Settled, Unresolved
from bot.history.select import Scope
from bot.render.progress import progress_bar
from bot.render.text import counted
from bot.sources.archive import read_archive
from bot.storage.benchmark import write_benchmark
from bot.storage.config import read_config

_LIVE_LIMIT: Final = 500
_MAX_WAIT: Final = 900
_LEAK_NOTE: Final = "Today's sizes, file lists and author associations are left out: they leak."


def _summary(benchmark: Benchmark, out: Path) -> str:
    entries = benchmark.truth.truths
    actions = Counter(entry.action for entry in entries if isinstance(entry, Settled))
    unresolved = Counter(entry.why for entry in entries if isinstance(entry, Unresolved))
    sections: dict[str, list[tuple[str, int]]] = {
        "Settled": [(action, actions[action]) for action in ACTIONS],
        "Unresolved, so not scored": unresolved.most_common(),
        "Left out": benchmark.left_out.most_common(),
    }
    lines = [f"Wrote {counted(len(benchmark.snapshot.tasks), 'task')} of {benchmark.snapshot.repo_full_name} to {out}."]
    for heading, counts in sections.items():
        if counts:
            total = sum(count for _, count in counts)
            lines.append(f"\n{heading}: {total:,}")
            lines.extend(f"{count:>9,}  {what}" for what, count in counts)
    return "\n".join(lines)


@click.command()
@click.argument("repo", metavar="OWNER/REPO", callback=parse_repo)
@click.option("--archive", type=PATH, help="Read a github-metadata-backup folder instead of GitHub.")
@click.option("--out", type=PATH, default=".paretobot", help="The benchmark folder.")
@click.option("--horizon-days", type=click.IntRange(1, 3650), default=14, help="How long a PR has to be decided.")
@click.option("--since", callback=parse_instant, metavar="DATE", help="Only PRs frozen from this date on.")
@click.option("--limit", type=click.IntRange(1), help="The newest N settled PRs.  [default: 500; all of an archive]")
@click.option("--at", callback=parse_instant, metavar="T", help="Freeze all PRs that were open at this instant.")
@click.option("--keep-unresolved", is_flag=True, help="Also make tasks of PRs that cannot be scored.")
@click.option("--diffs", is_flag=True, help="Give each task its change as it stood; 1 or 2 requests a PR.")
@click.option("--todays-bodies", is_flag=True, help="Take today's bodies, although they can leak the outcome.")
@click.option("--config", type=PATH, help="The conventions file.  [default: paretobot.toml, if there is one]")
@click.option("--max-history", type=click.IntRange(1), help="Read only the newest N PRs; records count only these.")
@click.option("--max-wait", type=click.IntRange(0), default=_MAX_WAIT, help="Seconds to wait for a rate limit.")
@click.option("--cache-dir", type=PATH, help="Where fetched PRs are kept.  [default: the user's cache folder]")
def snapshot(
    repo: str,
    archive: Path | None,
    out: Path,
    horizon_days: int,
    since: datetime | None,
    limit: int | None,
    at: datetime | None,
    keep_unresolved: bool,
    diffs: bool,
    todays_bodies: bool,
    config: Path | None,
    max_history: int | None,
    max_wait: int,
    cache_dir: Path | None,
) -> None:
    """Turn a repository's pull requests into a leak-free benchmark."""
    conventions = read_config(config)
    uses_default_limit = not (archive or limit or since or at)
    if uses_default_limit:
        limit = _LIVE_LIMIT
    scope = Scope(horizon_days=horizon_days, since=since, limit=limit, at=at, keep_unresolved=keep_unresolved)
    if archive:
        if diffs or max_history:
            raise click.UsageError("--diffs and --max-history need GitHub, not --archive: an archive holds no code.")
        benchmark = freeze(read_archive(archive, repo), scope, conventions, todays_bodies=todays_bodies)
    else:
        from bot.benchmarking.fetch import FetchOptions, fetch_benchmark
        from bot.github.client import Client
        from bot.github.login import find_api_url, find_token

        api_url = find_api_url(os.environ)
        client = Client(find_token(os.environ, api_url), api_url, max_wait, warn)
        if uses_default_limit:
            warn(f"Taking the newest {_LIVE_LIMIT} settled PRs; --limit or --since changes that.")
        cache = cache_dir or default_cache_dir()
        options = FetchOptions(cache_dir=cache, max_history=max_history, diffs=diffs, todays_bodies=todays_bodies)
        with progress_bar() as on_progress:
            benchmark = fetch_benchmark(client, repo, scope, conventions, options, on_progress)
    write_benchmark(out, benchmark.snapshot, benchmark.truth, benchmark.diffs)
    say(_summary(benchmark, out))
    warn("\n".join(["", *benchmark.notes, _LEAK_NOTE]))

"""`paretobot snapshot`"""

import os
from collections import Counter
from pathlib import Path
from typing import Any, Final

import click
from click.core import ParameterSource

from bot.benchmarking.freeze import Benchmark, freeze
from bot.benchmarking.refresh import plan_snapshot, stored_path
from bot.benchmarking.rules import find_path, read_rules, rules_checksum
from bot.cli.common import PATH, F, default_cache_dir, parse_instant, parse_repo, say, warn
from bot.formats.base import ACTIONS
from bot.formats.config import Config
from bot.formats.options import SnapshotOptions, option_name
from bot.formats.truth import Settled, Unresolved
from bot.history.select import Scope
from bot.render.progress import progress_bar
from bot.render.text import counted
from bot.sources.archive import read_archive
from bot.storage.benchmark import check_benchmark_output, write_benchmark

_LIVE_LIMIT: Final = 500
_CLEARABLE: Final = [field for field in SnapshotOptions.__struct_fields__ if field != "repos"]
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


def _parse_repos(ctx: click.Context, param: click.Parameter, value: str | None) -> list[str]:
    return [] if value is None else [parse_repo(ctx, param, value)]


def _negation(field: str) -> str:
    return "--no-" + option_name(field).removeprefix("--")


def _with_negations(command: F) -> F:
    """Give each option that a benchmark keeps a `--no-…` form, which puts it back to its default."""
    for field in _CLEARABLE:
        command = click.option(_negation(field), f"no_{field}", is_flag=True, hidden=True)(command)
    return command


def _given_options(values: dict[str, Any], out: Path) -> dict[str, object]:
    """Return the fields of `SnapshotOptions` that the command line sets, in the form in which they are stored."""
    context = click.get_current_context()
    defaults = SnapshotOptions(repos=[])
    given: dict[str, Any] = {"repos": values["repos"]} if values["repos"] else {}
    for field in _CLEARABLE:
        value = values[field]
        is_given = context.get_parameter_source(field) is ParameterSource.COMMANDLINE
        if is_given and values[f"no_{field}"]:
            raise click.UsageError(f"{option_name(field)} and {_negation(field)} contradict each other. Pass one.")
        if values[f"no_{field}"]:
            given[field] = getattr(defaults, field)
        elif is_given:
            given[field] = stored_path(value, out) if isinstance(value, Path) else value
    if given.get("archives"):
        given["archives"] = [given["archives"]]
    return given


def _scope(options: SnapshotOptions) -> Scope:
    values = {field: getattr(options, field) for field in Scope.__struct_fields__}
    if not (options.archives or options.limit or options.since or options.at):
        warn(f"Taking the newest {_LIVE_LIMIT} settled PRs; --limit or --since changes that.")
        values["limit"] = _LIVE_LIMIT
    return Scope(**values)


def _from_archive(options: SnapshotOptions, rules: Config, out: Path) -> Benchmark:
    if options.diffs or options.max_history:
        raise click.UsageError(
            "--diffs and --max-history need GitHub, not --archive: an archive holds no code. "
            "If the benchmark has kept one of them, clear it with --no-diffs, --no-max-history or --no-archive."
        )
    history = read_archive(find_path(options.archives[0], out), options.repos[0])
    return freeze(history, _scope(options), rules, todays_bodies=options.todays_bodies)


def _from_github(options: SnapshotOptions, rules: Config, max_wait: int, cache_dir: Path) -> Benchmark:
    from bot.benchmarking.fetch import FetchOptions, fetch_benchmark
    from bot.github.client import Client
    from bot.github.login import find_api_url, find_token

    api_url = find_api_url(os.environ)
    client = Client(find_token(os.environ, api_url), api_url, max_wait, warn)
    scope = _scope(options)
    fetch_options = FetchOptions(
        cache_dir=cache_dir, max_history=options.max_history, diffs=options.diffs, todays_bodies=options.todays_bodies
    )
    with progress_bar() as on_progress:
        return fetch_benchmark(client, options.repos[0], scope, rules, fetch_options, on_progress)


@click.command()
@click.argument("repos", metavar="[OWNER/REPO]", required=False, callback=_parse_repos)
@click.option("--archive", "archives", type=PATH, help="Read a github-metadata-backup folder instead of GitHub.")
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
@_with_negations
def snapshot(out: Path, max_wait: int, cache_dir: Path | None, **values: Any) -> None:
    """Turn a repository's pull requests into a leak-free benchmark.

    A benchmark keeps its options, so a bare `paretobot snapshot` refreshes the one in --out as it was made. An option
    that you give replaces the kept one, and its --no- form, such as --no-diffs or --no-limit, clears it.
    """
    plan = plan_snapshot(out, _given_options(values, out))
    for note in plan.notes:
        warn(note)
    options = plan.options
    check_benchmark_output(out, with_diffs=options.diffs)
    rules = read_rules(options, out)
    checksum = rules_checksum(rules)
    if plan.old_rules_checksum not in (None, checksum):
        warn(f"The rules of paretobot.toml differ from those that {out} was made under. Today's are used.")
    if options.archives:
        benchmark = _from_archive(options, rules, out)
    else:
        benchmark = _from_github(options, rules, max_wait, cache_dir or default_cache_dir())
    benchmark.truth.options = options
    benchmark.truth.rules_checksum = checksum
    write_benchmark(out, benchmark.snapshot, benchmark.truth, benchmark.diffs)
    say(_summary(benchmark, out))
    warn("\n".join(["", *benchmark.notes, _LEAK_NOTE]))

"""`paretobot snapshot`"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

import click
from click.core import ParameterSource

from bot.benchmarking.combine import combine
from bot.benchmarking.freeze import Benchmark, NoTasksError, freeze
from bot.benchmarking.refresh import check_options, plan_snapshot, stored_path
from bot.benchmarking.rules import find_path, note_unused_tables, read_rules, rules_checksum
from bot.benchmarking.summary import summarize
from bot.cli.common import PATH, F, default_cache_dir, parse_instant, parse_repo, say, warn
from bot.formats.config import Config
from bot.formats.options import SnapshotOptions, option_name
from bot.history.holdout import WHOLE_REPOSITORY
from bot.history.select import Scope
from bot.render.progress import progress_bar
from bot.sources.archive import read_archive
from bot.storage.benchmark import check_benchmark_output, write_benchmark

_LIVE_LIMIT: Final = 500
_CLEARABLE: Final = [field for field in SnapshotOptions.__struct_fields__ if field != "repos"]
_MAX_WAIT: Final = 900
_LEAK_NOTE: Final = "Today's sizes, file lists and author associations are left out: they leak."


def _parse_repos(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [parse_repo(ctx, param, value) for value in values]


def _parse_share(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    """Read `0.3` or `30%`."""
    if value is None:
        return None
    text = value.strip()
    fix = "Write it like 0.3 or 30%, or 0 to hold nothing out."
    try:
        share = float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a share. {fix}") from None
    if share == 1:
        raise click.BadParameter(f"{value!r} would hold out every PR, and leave none to learn from. {fix}")
    if not 0 <= share < 1:
        raise click.BadParameter(f"{value!r} is not a share between 0 and 1. {fix}")
    return share


def _negation(field: str) -> str:
    return "--no-" + option_name(field).removeprefix("--")


def _with_negations(command: F) -> F:
    """Give each option that a benchmark keeps a `--no-…` form, which clears it."""
    for field in _CLEARABLE:
        command = click.option(_negation(field), f"no_{field}", is_flag=True, hidden=True)(command)
    return command


def _given_options(values: dict[str, Any], out: Path) -> dict[str, object]:
    """Return the fields of `SnapshotOptions` that the command line sets, in the form in which they are stored."""
    context = click.get_current_context()
    cleared = SnapshotOptions(repos=[], holdout=0.0)
    given: dict[str, Any] = {"repos": values["repos"]} if values["repos"] else {}
    for field in _CLEARABLE:
        value = values[field]
        is_given = context.get_parameter_source(field) is ParameterSource.COMMANDLINE
        if is_given and values[f"no_{field}"]:
            raise click.UsageError(f"{option_name(field)} and {_negation(field)} contradict each other. Pass one.")
        if values[f"no_{field}"]:
            given[field] = getattr(cleared, field)
        elif is_given:
            given[field] = stored_path(value, out) if isinstance(value, Path) else value
    if given.get("archives"):
        given["archives"] = [stored_path(path, out) for path in given["archives"]]
    return given


def _scope(options: SnapshotOptions) -> Scope:
    values = {field: getattr(options, field) for field in Scope.__struct_fields__}
    if not (options.archives or options.limit or options.since or options.at):
        each = " of each repository" if len(options.repos) > 1 else ""
        warn(f"Taking the newest {_LIVE_LIMIT} settled PRs{each}; --limit or --since changes that.")
        values["limit"] = _LIVE_LIMIT
    return Scope(**values)


def _holdout(options: SnapshotOptions, repo: str) -> float:
    is_held_out = repo.lower() in {name.lower() for name in options.holdout_repos}
    return WHOLE_REPOSITORY if is_held_out else options.holdout_share()


def _freeze_each(options: SnapshotOptions, freeze_repo: Callable[[str], Benchmark]) -> list[Benchmark]:
    """Training data does without a repository that is too young for it. A benchmark needs every one."""
    benchmarks = []
    errors = []
    for repo in options.repos:
        try:
            benchmarks.append(freeze_repo(repo))
        except NoTasksError as error:
            if options.until is None:
                raise
            errors.append(str(error))
    if not benchmarks:
        raise NoTasksError("\n".join(errors))
    for message in errors:
        warn(f"One repository is left out. {message}")
    return benchmarks


def _from_archives(options: SnapshotOptions, rules: Config, out: Path) -> list[Benchmark]:
    if options.diffs or options.max_history:
        raise click.UsageError(
            "--diffs and --max-history need GitHub, not --archive: an archive holds no code. "
            "If the benchmark has kept one of them, clear it with --no-diffs, --no-max-history or --no-archive."
        )
    folders = {repo: find_path(path, out) for repo, path in zip(options.repos, options.archives, strict=True)}
    if len({folder.resolve() for folder in folders.values()}) < len(folders):
        raise click.UsageError("The same --archive is given twice. Pass each repository's own, in the same order.")

    def freeze_repo(repo: str) -> Benchmark:
        return freeze(
            read_archive(folders[repo], repo),
            _scope(options),
            rules,
            todays_bodies=options.todays_bodies,
            holdout=_holdout(options, repo),
            is_among_several=len(options.repos) > 1,
        )

    return _freeze_each(options, freeze_repo)


def _from_github(options: SnapshotOptions, rules: Config, max_wait: int, cache_dir: Path) -> list[Benchmark]:
    from bot.benchmarking.fetch import FetchOptions, fetch_benchmark
    from bot.github.client import Client
    from bot.github.login import find_api_url, find_token

    api_url = find_api_url(os.environ)
    client = Client(find_token(os.environ, api_url), api_url, max_wait, warn)
    scope = _scope(options)

    def freeze_repo(repo: str) -> Benchmark:
        fetch_options = FetchOptions(
            cache_dir=cache_dir,
            max_history=options.max_history,
            diffs=options.diffs,
            todays_bodies=options.todays_bodies,
            holdout=_holdout(options, repo),
            is_among_several=len(options.repos) > 1,
        )
        if fetch_options.is_among_several:
            warn(f"Reading {repo}.")
        with progress_bar() as on_progress:
            return fetch_benchmark(client, repo, scope, rules, fetch_options, on_progress)

    return _freeze_each(options, freeze_repo)


@click.command(short_help="Make or refresh a benchmark from a repository's PRs.")
@click.argument("repos", metavar="[OWNER/REPO]...", nargs=-1, callback=_parse_repos)
@click.option(
    "--archive",
    "archives",
    type=PATH,
    multiple=True,
    help="Read a github-metadata-backup folder instead of GitHub; one for each repository, in order.",
)
@click.option("--out", type=PATH, default=".paretobot", help="The benchmark folder.")
@click.option("--horizon-days", type=click.IntRange(1, 3650), default=14, help="How long a PR has to be decided.")
@click.option("--since", callback=parse_instant, metavar="DATE", help="Only PRs frozen from this date on.")
@click.option("--until", callback=parse_instant, metavar="DATE", help="Training data: nothing from this date on.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help="The newest N settled PRs of each repository.  [default: 500; all of an archive]",
)
@click.option("--at", callback=parse_instant, metavar="T", help="Freeze all PRs that were open at this instant.")
@click.option(
    "--holdout",
    callback=_parse_share,
    metavar="SHARE",
    help="The newest share of PRs, to score but not show one by one.  [default: 30%; 0 with --until]",
)
@click.option(
    "--holdout-repo",
    "holdout_repos",
    multiple=True,
    callback=_parse_repos,
    metavar="OWNER/REPO",
    help="Hold out all of this repository. Can be repeated.",
)
@click.option("--keep-unresolved", is_flag=True, help="Also make tasks of PRs that cannot be scored.")
@click.option("--diffs", is_flag=True, help="Give each task its change as it stood; 1 or 2 requests a PR.")
@click.option("--todays-bodies", is_flag=True, help="Take today's bodies, although they can leak the outcome.")
@click.option("--config", type=PATH, help="The conventions file.  [default: paretobot.toml, if there is one]")
@click.option("--max-history", type=click.IntRange(1), help="Read only the newest N PRs; records count only these.")
@click.option("--max-wait", type=click.IntRange(0), default=_MAX_WAIT, help="Seconds to wait for a rate limit.")
@click.option("--cache-dir", type=PATH, help="Where fetched PRs are kept.  [default: the user's cache folder]")
@_with_negations
def snapshot(out: Path, max_wait: int, cache_dir: Path | None, **values: Any) -> None:
    """Turn the pull requests of one or more repositories into a leak-free benchmark.

    A benchmark keeps its options, so a bare `paretobot snapshot` refreshes the one in --out as it was made. An option
    that you give replaces the kept one, and its --no- form, such as --no-diffs or --no-limit, clears it.
    """
    plan = plan_snapshot(out, _given_options(values, out))
    check_options(plan.options)
    for note in plan.notes:
        warn(note)
    options = plan.options
    check_benchmark_output(out, with_diffs=options.diffs)
    rules = read_rules(options, out)
    checksum = rules_checksum(rules)
    if plan.old_rules_checksum not in (None, checksum):
        warn(f"The rules of paretobot.toml differ from those that {out} was made under. Today's are used.")
    if options.archives:
        parts = _from_archives(options, rules, out)
    else:
        parts = _from_github(options, rules, max_wait, cache_dir or default_cache_dir())
    benchmark = combine(parts, rules)
    benchmark.notes += note_unused_tables(rules, benchmark.snapshot.repositories())
    benchmark.truth.options = options
    benchmark.truth.rules_checksum = checksum
    write_benchmark(out, benchmark.snapshot, benchmark.truth, benchmark.diffs)
    say(summarize(benchmark, out))
    warn("\n".join(["", *benchmark.notes, _LEAK_NOTE]))

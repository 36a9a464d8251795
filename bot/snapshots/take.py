"""Takes a snapshot: reads each repository from its archive or from GitHub, joins them, and writes the benchmark."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Final

from msgspec import Struct

from bot.clones.locate import Remote, fetch_commits, open_clone
from bot.errors import InputError
from bot.formats.config import Config
from bot.formats.options import SnapshotOptions, find_path
from bot.history.select import WHOLE_REPOSITORY, Criteria
from bot.render.shared.progress import progress_bar
from bot.render.shared.text import counted, listed
from bot.snapshots.code import CodeSource
from bot.snapshots.combine import combine
from bot.snapshots.freeze import NO_CHANGE, Benchmark, NoTasksError, freeze
from bot.snapshots.refresh import Plan
from bot.snapshots.rules import note_unused_tables, rules_checksum
from bot.snapshots.unattended import note_unattended_acts
from bot.sources.archive import read_archive
from bot.storage.benchmark import check_benchmark_output, write_benchmark
from bot.storage.config import read_rules

_LIVE_LIMIT: Final = 500

Warn = Callable[[str], None]


class GitHubOptions(Struct):
    """Where fetched PRs are kept, and how many seconds to wait for a rate limit. Neither shapes the benchmark."""

    cache_dir: Path
    max_wait: int


def _criteria(options: SnapshotOptions, warn: Warn) -> Criteria:
    values = {field: getattr(options, field) for field in Criteria.__struct_fields__}
    if not (options.archives or options.limit or options.since or options.at):
        each = " of each repository" if len(options.repos) > 1 else ""
        warn(f"Taking the newest {_LIVE_LIMIT} settled PRs{each}; --limit or --since changes that.")
        values["limit"] = _LIVE_LIMIT
    return Criteria(**values)


def _holdout(options: SnapshotOptions, repo: str) -> float:
    is_held_out = repo.lower() in {name.lower() for name in options.holdout_repos}
    return WHOLE_REPOSITORY if is_held_out else options.holdout_share()


def _freeze_each(options: SnapshotOptions, freeze_repo: Callable[[str], Benchmark], warn: Warn) -> list[Benchmark]:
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


def _clones(options: SnapshotOptions, out: Path) -> dict[str, CodeSource]:
    """Return the source of each repository's code, if the user has given clones for it."""
    if not options.clones or options.diffs is False:
        return {}
    if len(options.clones) != len(options.repos):
        raise InputError(
            f"Got {counted(len(options.clones), 'clone')} for {listed(options.repos)}. "
            "Pass one --clone for each repository, in the same order, or --no-clone."
        )

    def source(stored: str) -> CodeSource:
        directory = open_clone(find_path(stored, out))
        return CodeSource(lambda commits: directory, is_required=True)

    return dict(zip(options.repos, map(source, options.clones), strict=True))


def _from_archives(options: SnapshotOptions, rules: Config, out: Path, warn: Warn) -> list[Benchmark]:
    if options.max_history:
        raise InputError(
            "--max-history needs GitHub, not --archive. "
            "If the benchmark has kept one of them, clear it with --no-max-history or --no-archive."
        )
    if options.diffs and not options.clones:
        raise InputError("--diffs needs --clone beside --archive: an archive holds no code. Or pass --no-diffs.")
    clones = _clones(options, out)
    folders = {repo: find_path(path, out) for repo, path in zip(options.repos, options.archives, strict=True)}
    if len({folder.resolve() for folder in folders.values()}) < len(folders):
        raise InputError("The same --archive is given twice. Pass each repository's own, in the same order.")

    def freeze_repo(repo: str) -> Benchmark:
        return freeze(
            read_archive(folders[repo], repo),
            _criteria(options, warn),
            rules,
            todays_bodies=options.todays_bodies,
            holdout=_holdout(options, repo),
            is_among_several=len(options.repos) > 1,
            code=clones.get(repo),
        )

    return _freeze_each(options, freeze_repo, warn)


def _from_github(
    options: SnapshotOptions, rules: Config, out: Path, github: GitHubOptions, warn: Warn
) -> list[Benchmark]:
    # These load PyGithub, which a snapshot from archives does without.
    from bot.github.client import Client
    from bot.github.login import find_api_url, find_token, server_url
    from bot.snapshots.fetch import FetchOptions, fetch_benchmark

    clones = _clones(options, out)
    api_url = find_api_url(os.environ)
    token = find_token(os.environ, api_url)
    client = Client(token, api_url, github.max_wait, warn)
    remote = Remote(server_url(api_url), token, github.cache_dir)
    has_code = any(out.glob("diffs/*.diff"))
    criteria = _criteria(options, warn)

    def freeze_repo(repo: str) -> Benchmark:
        fetched = CodeSource(partial(fetch_commits, remote, repo), bool(options.diffs), replaces_code=has_code)
        fetch_options = FetchOptions(
            code=None if options.diffs is False else clones.get(repo, fetched),
            cache_dir=github.cache_dir,
            max_history=options.max_history,
            todays_bodies=options.todays_bodies,
            holdout=_holdout(options, repo),
            is_among_several=len(options.repos) > 1,
            on_estimate=warn,
        )
        if fetch_options.is_among_several:
            warn(f"Reading {repo}.")
        with progress_bar() as on_progress:
            return fetch_benchmark(client, repo, criteria, rules, fetch_options, on_progress)

    return _freeze_each(options, freeze_repo, warn)


def take_snapshot(plan: Plan, out: Path, github: GitHubOptions, warn: Warn) -> Benchmark:
    """Make the planned benchmark, and write it to the folder `out`."""
    options = plan.options
    check_benchmark_output(out, with_diffs=bool(options.diffs or options.clones))
    rules = read_rules(options, out)
    checksum = rules_checksum(rules)
    if plan.old_rules_checksum not in (None, checksum):
        warn(f"The rules of paretobot.toml differ from those that {out} was made under. Today's are used.")

    if options.archives:
        parts = _from_archives(options, rules, out, warn)
    else:
        parts = _from_github(options, rules, out, github, warn)
    benchmark = combine(parts, rules)
    benchmark.notes += note_unused_tables(rules, benchmark.snapshot.repositories())
    benchmark.notes += note_unattended_acts(benchmark.snapshot, benchmark.truth, rules.automate)
    benchmark.truth.options = options
    benchmark.truth.left_out_for_code = benchmark.left_out[NO_CHANGE]
    benchmark.truth.rules_checksum = checksum
    write_benchmark(out, benchmark.snapshot, benchmark.truth, benchmark.diffs, benchmark.histories)
    return benchmark

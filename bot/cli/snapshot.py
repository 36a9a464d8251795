"""`paretobot snapshot`"""

from pathlib import Path
from typing import Any, Final

import click
from click.core import ParameterSource

from bot.cli.shared.common import PATH, F, default_cache_dir, parse_instant, parse_repo, say, warn
from bot.formats.options import SnapshotOptions, option_name
from bot.formats.proposals import parse_share
from bot.snapshots.refresh import check_options, plan_snapshot, stored_path
from bot.snapshots.summary import summarize
from bot.snapshots.take import GitHubOptions, take_snapshot

_CLEARABLE: Final = [field for field in SnapshotOptions.__struct_fields__ if field != "repos"]
_MAX_WAIT: Final = 900
_LEAK_NOTE: Final = "Today's sizes, file lists and author associations are left out: they leak."


def _parse_repos(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [parse_repo(ctx, param, value) for value in values]


def _parse_share(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    """Read `0.3` or `30%`."""
    if value is None:
        return None
    fix = "Write it like 0.3 or 30%, or 0 to hold nothing out."
    try:
        share = parse_share(value)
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
    for field in ("archives", "clones"):
        if given.get(field):
            given[field] = [stored_path(path, out) for path in given[field]]
    if given.get("clones"):
        if values["no_diffs"]:
            raise click.UsageError("--clone and --no-diffs contradict each other. Pass one.")
        given.setdefault("diffs", None)
    return given


@click.command(short_help="Make or refresh a benchmark from a repository's PRs.")
@click.argument("repos", metavar="[OWNER/REPO]...", nargs=-1, callback=_parse_repos)
@click.option(
    "--archive",
    "archives",
    type=PATH,
    multiple=True,
    help="Read a github-metadata-backup folder instead of GitHub; one for each repository, in order.",
)
@click.option(
    "--clone",
    "clones",
    type=PATH,
    multiple=True,
    help="Read code from this git clone instead of fetching it; one for each repository, in order.",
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
@click.option("--keep-unresolved", is_flag=True, help="Also make tasks of PRs that cannot be scored.  [default: on]")
@click.option(
    "--diffs",
    is_flag=True,
    help="Give tasks their code even if over 5% of PRs lack it, and leave those out. --no-diffs gives none.",
)
@click.option("--todays-bodies", is_flag=True, help="Take today's bodies, although they can leak the outcome.")
@click.option("--config", type=PATH, help="The conventions file.  [default: paretobot.toml, if there is one]")
@click.option("--max-history", type=click.IntRange(1), help="Read only the newest N PRs; records count only these.")
@click.option("--max-wait", type=click.IntRange(0), default=_MAX_WAIT, help="Seconds to wait for a rate limit.")
@click.option("--cache-dir", type=PATH, help="Where fetched PRs and code are kept.  [default: the user's cache folder]")
@_with_negations
def snapshot(out: Path, max_wait: int, cache_dir: Path | None, **values: Any) -> None:
    """Turn the pull requests of one or more repositories into a leak-free benchmark.

    Without OWNER/REPO, a new benchmark is of this checkout's `origin`.

    A benchmark keeps its options, so a bare `paretobot snapshot` refreshes the one in --out as it was made. An option
    that you give replaces the kept one, and its --no- form, such as --no-diffs or --no-limit, clears it.
    """
    plan = plan_snapshot(out, _given_options(values, out))
    check_options(plan.options)
    for note in plan.notes:
        warn(note)
    benchmark = take_snapshot(plan, out, GitHubOptions(cache_dir or default_cache_dir(), max_wait), warn)
    say(summarize(benchmark, out))
    warn("\n".join(["", *benchmark.notes, _LEAK_NOTE]))

"""`paretobot score`"""

from pathlib import Path

import click

from bot.cli.shared.common import PATH, format_option, reveal_option, say, say_json, server_url_option, warn
from bot.errors import InputError
from bot.formats.options import known_leaks
from bot.formats.result import Result
from bot.render.outcome.promises import describe_promises
from bot.render.shared.context import RenderContext, arguments_to_explain
from bot.render.shared.traces import notices_on_replay, warn_of_lacked
from bot.runs.evaluate import evaluate
from bot.scoring.automation.promise import Promise, check_promises
from bot.scoring.replayed import count_lacked
from bot.scoring.unscorable import why_unscorable
from bot.snapshots.rules import notices_on_rules
from bot.storage.benchmark import benchmark_files
from bot.storage.config import read_config
from bot.storage.overwrite import check_output
from bot.storage.results import write_result


def _render(result: Result, format_: str, context: RenderContext) -> str:
    from bot.cli.shared.outcomes import render_outcome
    from bot.render.outcome.present import present
    from bot.scoring.compare.outcome import Scored

    config = read_config(None)
    outcome = Scored(result, scope=config.scope, wrong_close=config.gate.wrong_close)
    context.automation = config.automate
    return render_outcome(present(outcome, None, context), outcome, format_, context)


def _promises(result: Result) -> list[Promise]:
    if result.partial:
        return []
    try:
        return check_promises(result, read_config(None).automate)
    except InputError as error:  # The report does not depend on the file, so it is still given.
        warn(f"[automate] could not be read. {error}")
        return []


@click.command()
@click.argument("benchmark", type=PATH)
@click.argument("proposals", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, help="Write the result here, for `compare`.")
@click.option("--agent-id", help="The agent's name.  [default: the proposals' subject, else agent]")
@format_option("text", "json", "html")
@server_url_option
@reveal_option
def score(
    benchmark: Path,
    proposals: tuple[Path, ...],
    out: Path | None,
    agent_id: str | None,
    format_: str,
    server_url: str,
    reveal: bool,
) -> None:
    """Score proposals against what maintainers did.

    BENCHMARK is the folder that `snapshot` wrote, or a bare truth.json.
    """
    if out:
        check_output(out, "result", [*proposals, *benchmark_files(benchmark)])
    result = evaluate(benchmark, proposals, agent_id)
    if format_ == "json":  # The other formats say these themselves.
        called = [pull for pull in result.every_pr() if pull.call]
        for notice in (*warn_of_lacked(count_lacked(called)), *notices_on_replay(called)):
            warn(notice)
    for notice in notices_on_rules(benchmark, result):
        warn(notice)
    if out:
        write_result(out, result)
        warn(f"Wrote {out}.")
    promises = _promises(result)
    if format_ == "json":
        for caveat in (*known_leaks(result.options), *describe_promises(promises)):
            warn(caveat)
        if cause := why_unscorable(result):
            warn(cause)
        say_json(result.report)
    else:
        context = RenderContext(agent=result.report.subject_id, server_url=server_url, reveal=reveal, promises=promises)
        context.explain_arguments = arguments_to_explain(benchmark, *([out] if out else proposals))
        say(_render(result, format_, context))
    if result.is_stopped:
        warn(f"The run was stopped early, so these {len(result.units):,} answers fail every gate.")
        raise SystemExit(1)

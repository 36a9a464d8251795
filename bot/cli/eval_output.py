"""What `paretobot eval` prints, for a full try, a partial one and the list."""

import json
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from bot.cli.shared.common import say, say_json, warn
from bot.cli.shared.outcomes import apply_gate, render_outcome
from bot.formats.comparison import FailOn, Row
from bot.formats.config import CONFIG_FILE, Automation, Config
from bot.formats.options import known_leaks
from bot.formats.result import Result
from bot.label_names import label_identities, label_identity
from bot.render.outcome.present import present
from bot.render.outcome.promises import describe_promises
from bot.render.shared.context import RenderContext, arguments_to_explain
from bot.render.shared.text import TrustedText
from bot.render.shared.traces import trace_lines
from bot.render.tries import Passage, present_partial, present_tries, render_sheet
from bot.runs.propose import Exchange
from bot.scoring.automation.change import Tables
from bot.scoring.automation.promise import check_promises
from bot.scoring.compare.outcome import Compared, Outcome, Scored, result_of, shares_benchmark
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Decision, as_comparison, decide
from bot.scoring.rubric import Rubric, suggest_scope
from bot.scoring.unscorable import why_unscorable
from bot.storage.tries import Tries, Try
from bot.tries.filing import Filed


class Display(Struct, kw_only=True):
    benchmark: Path
    format_: str
    reveal: bool
    server_url: str
    config: Config


def _announce(filed: Filed) -> str:
    comparison = f"It is compared with {filed.against.title}." if filed.against else ""
    if not filed.is_new:
        return f"The answers are those of {filed.current.title}, so no new try is stored. {comparison}".strip()
    return f"This is {filed.current.title}. {comparison or 'Change the agent, and run `paretobot eval` again.'}"


def _show(
    outcome: Outcome,
    decision: Decision | None,
    context: RenderContext,
    tried: Mapping[str, object],
    display: Display,
    fail_on: FailOn | None,
) -> None:
    if display.format_ == "json" and (result := result_of(outcome)):
        for caveat in (*known_leaks(result.options), *describe_promises(context.promises)):
            warn(caveat)
        comparison = as_comparison(outcome, decision) if decision and isinstance(outcome, Compared) else None
        say_json({**tried, "report": result.report, "comparison": comparison})
    else:
        context.automation = display.config.automate
        view = present(outcome, decision, context)
        if fail_on is None:
            view.ruling = TrustedText()
        say(render_outcome(view, outcome, display.format_, context))
    if decision and fail_on:
        apply_gate(decision, fail_on)


def _suggest(jobs: list[Row]) -> None:
    warn(
        "The agent never proposes most actions. To score only the jobs that it does, put this line at the top of "
        f"{CONFIG_FILE}:\n  scope = {json.dumps(jobs)}"
    )


def _warn_of_idle_labels(result: Result, automation: Automation) -> None:
    given = label_identities(label for pr in result.every_pr() for label in pr.labels)
    for label in automation.labels.only if automation.labels else ():
        if label_identity(label) not in given:
            warn(f"[automate] names the label {label!r}, which the agent gave to no PR. Check its spelling.")


def show_full(tries: Tries, filed: Filed, result: Result, display: Display, fail_on: FailOn | None) -> None:
    """Print the try's comparison, or its score if it is the first. Only with `fail_on` can the gate fail."""
    warn(_announce(filed))
    scope = display.config.scope
    if scope is None and not why_unscorable(result) and (jobs := suggest_scope(result)):
        _suggest(jobs)
    _warn_of_idle_labels(result, display.config.automate)
    outcome: Outcome = Scored(result, scope=scope, wrong_close=display.config.gate.wrong_close)
    decision = None
    context = RenderContext(
        agent=filed.current.title, server_url=display.server_url, reveal=display.reveal, is_try=True
    )
    context.promises = check_promises(result, display.config.automate)
    if filed.against:
        tables = Tables(filed.against.automate or display.config.automate, display.config.automate)
        outcome = judge(
            tries.read_result(filed.against),
            result,
            scope=scope,
            wrong_close=display.config.gate.wrong_close,
            tables=tables,
            across_agents=True,
        )
        decision = decide(outcome, fail_on or "never", display.config.gate)
        paths = [str(tries.result_path(one)) for one in (filed.against, filed.current)]
        context.command = ["paretobot", "compare", *paths]
    shown = [filed.against, filed.current] if filed.against and shares_benchmark(outcome) else [filed.current]
    context.explain_arguments = arguments_to_explain(display.benchmark, *map(tries.result_path, shown))
    tried = {"try": filed.current, "isNew": filed.is_new, "against": filed.against}
    _show(outcome, decision, context, tried, display, fail_on)


def show_stopped(tries: Tries, against: Try, result: Result, display: Display, fail_on: FailOn | None) -> None:
    warn(f"This try is not stored. It is compared with {against.title}.")
    outcome = judge(
        tries.read_result(against),
        result,
        scope=display.config.scope,
        wrong_close=display.config.gate.wrong_close,
        across_agents=True,
    )
    context = RenderContext(
        agent=result.report.subject_id, server_url=display.server_url, reveal=display.reveal, is_try=True
    )
    context.explain_arguments = arguments_to_explain(display.benchmark)
    tried = {"try": None, "isNew": False, "against": against}
    _show(outcome, decide(outcome, fail_on or "never"), context, tried, display, fail_on)


def _passages(exchange: Exchange) -> list[Passage]:
    pr = exchange.work_unit_id
    if exchange.trace:
        passages = [Passage(f"{pr}: what the agent asked and wrote", "\n".join(trace_lines(exchange.trace)))]
    else:
        passages = [Passage(f"{pr}: the {'prompt' if exchange.is_prompt else 'task'}", exchange.sent)]
    heading = f"{pr}: {'what it printed' if exchange.trace else 'the reply'}"
    if exchange.reply is not None:
        passages.append(Passage(heading, exchange.reply))
    elif exchange.error is None:
        passages.append(Passage(heading, "No text was kept with this answer. --fresh asks again."))
    if exchange.error is not None:
        passages.append(Passage(f"{pr}: the call failed", exchange.error))
    return passages


def show_partial(
    result: Result, against: Try | None, earlier: Result | None, exchanges: list[Exchange], display: Display
) -> None:
    for leak in known_leaks(result.options):
        warn(leak)
    # A sample is enough to tell a labeller or a closer, whose answers would otherwise nearly all read as wrong.
    jobs = suggest_scope(result) if result.partial == "sample" and display.config.scope is None else None
    if jobs and "merge" not in jobs:
        _suggest(jobs)
    before = {pr.work_unit_id: pr for pr in earlier.every_pr()} if earlier else {}
    if display.format_ == "json":
        ids = [pr.work_unit_id for pr in result.every_pr() if pr.work_unit_id in before]
        additions = {"against": against, "before": {id_: before[id_].answer for id_ in ids}, "exchanges": exchanges}
        say_json(msgspec.to_builtins(result) | additions)
    else:
        passages = [passage for exchange in exchanges for passage in _passages(exchange)]
        say(
            render_sheet(
                present_partial(result, against, before, passages, Rubric.of(result, display.config.scope)),
                display.format_,
            )
        )


def show_list(tries: list[Try], benchmark_checksum: str, display: Display) -> None:
    if display.format_ == "json":
        say_json(tries)
    else:
        sheet = present_tries(tries, benchmark_checksum, display.config.scope, display.config.gate.wrong_close)
        say(render_sheet(sheet, display.format_))

"""`paretobot eval`"""

import shlex
from pathlib import Path
from typing import Any, get_args

import click
import msgspec
from click.core import ParameterSource
from msgspec import Struct

from bot.cli.eval_output import Display, show_full, show_list, show_partial, show_stopped
from bot.cli.shared.agent_options import AGENT_HELP, agent_options, choose_agent, read_agent_options, run_agent
from bot.cli.shared.common import PATH, format_option, server_url_option, warn
from bot.errors import AgentError, InputError
from bot.formats.agent import AgentKind, parse_agent_name
from bot.formats.comparison import FailOn
from bot.formats.price import Price, Rate
from bot.formats.references import parse_reference
from bot.formats.result import Choice
from bot.formats.truth import Truth
from bot.runs.evaluate import evaluate_part, evaluate_proposals
from bot.runs.forecast import Forecast, measure_rate
from bot.runs.plan import find_price
from bot.runs.propose import AgentRun
from bot.scoring.gate.early_stop import EarlyStop, plan_early_stop
from bot.snapshots.rules import notices_on_rules
from bot.storage.benchmark import read_snapshot, read_truth
from bot.storage.config import read_config
from bot.storage.tries import LAST, AgentOptions, Tries, Try, check_try_name
from bot.tries.choose import choose_named, choose_sample, choose_wrong
from bot.tries.filing import benchmark_checksum, file_try
from bot.tries.remember import describe_agent, recall_agent, remember_agent


class _Session(Struct, kw_only=True):
    """`agent` is what will be remembered. `values` adds the defaults to it, and the options for this run alone."""

    benchmark: Path
    truth: Truth
    tries: Tries
    agent: AgentOptions
    values: dict[str, Any]
    display: Display


def _suggest_agents() -> str:
    from bot.checks.workflows import read_checkout_workflows

    paths = [workflow.path for workflow in read_checkout_workflows()[0] if workflow.looks_like_triage]
    if paths:
        commands = (shlex.join(["paretobot", "eval", "--agent", f"workflow:{path}"]) for path in paths)
        return "\n  ".join(["These workflows look like triage. Name one once:", *commands])
    return (
        "Name one once, as in `paretobot eval --agent workflow:FILE`, `--agent python:agent:triage`, "
        "`--agent openai:MODEL --prompt FILE` or `--agent builtin:track-record`."
    )


def _recall_agent(tries: Tries) -> AgentOptions:
    remembered = recall_agent(tries)
    if remembered is None:
        raise InputError(f"No agent is remembered for this benchmark. {_suggest_agents()}")
    return remembered


def _ask(
    session: _Session,
    only: list[str] | None = None,
    *,
    keeps_exchanges: bool = False,
    early_stop: EarlyStop | None = None,
) -> AgentRun:
    """Run the agent and remember it. One that is refused as bad input does not replace the remembered one."""
    options = read_agent_options(session.values)
    options.only, options.keeps_exchanges, options.early_stop = only, keeps_exchanges, early_stop
    prompt = f" with {options.agent.prompt}" if options.agent.prompt else ""
    session.tries.create()
    try:
        finished = run_agent(session.benchmark, options, f"Ran {describe_agent(options.agent.name.text)}{prompt}")
    except (AgentError, SystemExit):
        remember_agent(session.tries, session.agent, warn)
        raise
    remember_agent(session.tries, session.agent, warn)
    return finished


def _keep_rate(session: _Session, finished: AgentRun) -> Rate:
    """Measure a call's cost and time, and store them for `init`."""
    price = find_price(parse_agent_name(session.agent.agent).text)
    rate = measure_rate(finished.proposals, session.values["repeats"], price)
    session.tries.write_rate(describe_agent(session.agent.agent), rate)
    return rate


def _forecast_check(session: _Session, rate: Rate) -> None:
    kind, tasks = parse_agent_name(session.agent.agent).kind, len(read_snapshot(session.benchmark).tasks)
    forecast = Forecast(rate=rate, kind=kind, tasks=tasks, repeats=session.values["repeats"], jobs=session.agent.jobs)
    if kind is not AgentKind.BUILTIN:
        warn(forecast.describe_check())
    prices = session.display.config.prices
    if rate.cost is None and prices and find_price(parse_agent_name(session.agent.agent).text) == Price():
        warn(
            f"[prices] names {', '.join(map(repr, prices))}, but this agent is {describe_agent(session.agent.agent)!r}."
        )


def _warn_if_changed(session: _Session, against: Try | None) -> None:
    if against and against.benchmark_checksum != benchmark_checksum(session.truth):
        warn(f"The benchmark or its truth has changed since {against.title}. Only the PRs in common are compared.")


def _try_all(
    session: _Session, name: str | None, against: Try | None, fail_on: FailOn | None, *, stops_early: bool
) -> None:
    """A try that is stopped early is not stored, so the next one is compared with the same earlier try."""
    agent = describe_agent(session.agent.agent)
    earlier = (against or session.tries.find(LAST)) if stops_early else None
    early_stop = None
    if earlier:
        early_stop = plan_early_stop(session.tries.read_result(earlier), session.truth, session.display.config)
    finished = _ask(session, early_stop=early_stop)
    if earlier and finished.origin.stopped:
        result = evaluate_part(session.benchmark, finished.proposals, "stopped", agent)
        show_stopped(session.tries, earlier, result, session.display, fail_on)
        return
    _keep_rate(session, finished)
    result = evaluate_proposals(session.benchmark, finished.proposals, agent)
    for notice in notices_on_rules(session.benchmark, result):
        warn(notice)
    filed = file_try(
        session.tries,
        session.truth,
        result,
        agent=session.agent,
        name=name,
        against=against,
        config=session.display.config,
    )
    if name and filed.current.name != name:
        warn(f"The name {name!r} was not used, as these answers already have one.")
    _warn_if_changed(session, filed.against)
    show_full(session.tries, filed, result, session.display, fail_on)


def _try_some(session: _Session, against: Try | None, sample: int | None, prs: tuple[str, ...]) -> None:
    """Without a sample's size or named PRs, take those that the earlier try missed."""
    truth, reveal = session.truth, session.display.reveal
    against = against or session.tries.find(LAST)
    earlier = session.tries.read_result(against) if against else None
    choice: Choice
    if sample:
        choice, chosen = "sample", choose_sample(truth, sample, reveal=reveal)
    elif prs:
        choice, chosen = "named", choose_named(truth, prs, reveal=reveal)
    elif earlier:
        choice, chosen = "wrong", choose_wrong(truth, earlier, session.display.config.scope, reveal=reveal)
    else:
        raise InputError("--wrong takes the PRs that the last full try missed, and there is none. Run without it once.")
    if not chosen:
        warn(f"That try missed no PR{'' if reveal else ' that is open to view'}, so there is nothing to ask again.")
    finished = _ask(session, chosen, keeps_exchanges=choice == "named")
    result = evaluate_part(session.benchmark, finished.proposals, choice)
    _warn_if_changed(session, against)
    show_partial(result, against, earlier, finished.exchanges, session.display)
    if sample:
        _forecast_check(session, _keep_rate(session, finished))


def _sort_arguments(words: tuple[str, ...], benchmark: Path, prs: tuple[str, ...]) -> tuple[Path, tuple[str, ...]]:
    """Return the benchmark and the PRs. A bare word is one more PR after --pr, or else the benchmark's folder."""
    folders = []
    for word in words:
        if Path(word).is_dir() and not (prs and parse_reference(word)):
            folders.append(Path(word))
        elif prs:
            prs += (word,)
        else:
            raise click.UsageError(
                f"{word!r} is no benchmark's folder. If it is something else, it needs an option before it, "
                "such as --agent or --pr."
            )
    if click.get_current_context().get_parameter_source("benchmark") != ParameterSource.DEFAULT:
        folders.append(benchmark)
    if len(folders) > 1:
        raise click.UsageError(
            f"Both {folders[0]} and {folders[1]} were given as the benchmark. Give one. "
            "If one is part of the agent's command, put the whole command in quotes."
        )
    return (folders[0] if folders else benchmark), prs


@click.command()
@click.argument("words", nargs=-1, metavar="[BENCHMARK]")
@click.option("--agent", help=f"{AGENT_HELP}  [default: the last one, with its options]")
@click.option("--benchmark", type=PATH, default=".paretobot", help="The folder that `snapshot` wrote, as BENCHMARK.")
@click.option("--name", help="A name for this try, besides its number.")
@click.option("--against", metavar="TRY", help="The number or name of the try to compare with.  [default: last]")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Try only N PRs, which cover every action.")
@click.option("--pr", "prs", multiple=True, metavar="PR...", help="Try only these PRs, and show prompt and reply.")
@click.option("--wrong", is_flag=True, help="Try only the PRs that the last try missed.")
@click.option("--no-stop-early", is_flag=True, help="Ask every PR, even if the score has clearly fallen.")
@click.option("--reveal", is_flag=True, help="Choose and show held-out PRs too.")
@click.option("--list", "lists_tries", is_flag=True, help="List the tries, and run nothing.")
@format_option("text", "json", "markdown", "html")
@click.option(
    "--fail-on", type=click.Choice(get_args(FailOn), case_sensitive=False), help="Apply this gate.  [default: none]"
)
@server_url_option
@agent_options
def eval(
    words: tuple[str, ...],
    benchmark: Path,
    name: str | None,
    against: str | None,
    sample: int | None,
    prs: tuple[str, ...],
    wrong: bool,
    no_stop_early: bool,
    reveal: bool,
    lists_tries: bool,
    format_: str,
    fail_on: FailOn | None,
    server_url: str,
    **values: Any,
) -> None:
    """Run the agent, score it, and compare it with the last try.

    The agent and its options are remembered, so after each edit a bare `paretobot eval` is enough.
    """
    benchmark, prs = _sort_arguments(words, benchmark, prs)
    modes = [mode for mode in (sample, prs, wrong, lists_tries) if mode]
    if len(modes) > 1:
        raise click.UsageError("Pass only one of --sample, --pr, --wrong and --list.")
    if modes and (name is not None or fail_on):
        raise click.UsageError("--name and --fail-on need a full try. Leave out --sample, --pr, --wrong and --list.")
    if name is not None:
        check_try_name(name)
    if benchmark.is_file():
        raise InputError(f"{benchmark}: this is a file. Pass the folder that `paretobot snapshot` wrote.")
    truth, tries = read_truth(benchmark), Tries(benchmark)
    display = Display(
        benchmark=benchmark, format_=format_, reveal=reveal, server_url=server_url, config=read_config(None)
    )
    if lists_tries:
        show_list(tries.read_all(), benchmark_checksum(truth), display)
        return

    agent = choose_agent(values, lambda: _recall_agent(tries))
    values |= {option: value for option, value in msgspec.structs.asdict(agent).items() if value is not None}
    session = _Session(benchmark=benchmark, truth=truth, tries=tries, agent=agent, values=values, display=display)
    baseline = tries.require(against) if against else None
    if modes:
        _try_some(session, baseline, sample, prs)
    else:
        _try_all(session, name, baseline, fail_on, stops_early=not (no_stop_early or name or fail_on == "never"))

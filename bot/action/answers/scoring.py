"""Gets this commit's result: from proposals files, or by running the agent that the inputs name."""

from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bot.action.answers.artifact import AnswersArtifact, answers_prefix
from bot.action.answers.stopping import early_stop_for
from bot.action.events import Check, MakeBaseline
from bot.action.outputs import check_out_folder
from bot.action.run import ActionRun
from bot.action.runner import annotate, log
from bot.action.settings import Inputs
from bot.errors import InputError, MissingProposalsError
from bot.formats.agent import AgentKind, parse_agent_name
from bot.formats.result import Answered, Result
from bot.formats.run import slug
from bot.runs.evaluate import evaluate, evaluate_part, evaluate_proposals, notices_on_confidences
from bot.scoring.gate.early_stop import EarlyStop
from bot.scoring.order import SAMPLE_SIZE, weekly_sample
from bot.snapshots.rules import notices_on_rules

if TYPE_CHECKING:
    from bot.runs.plan import Plan


class Earlier(Struct):
    """The baseline's answers that spare an unchanged agent its calls, and the baseline's epoch."""

    answers: list[Answered] = []
    epoch: int = 0


def earlier_answers(run: ActionRun, job: Check | MakeBaseline) -> Earlier:
    """A scheduled or manual baseline asks afresh, and so sees a model's drift.

    Without a key, a call that failed in the baseline cannot be made again, so its failure is reused too.
    """
    if isinstance(job, MakeBaseline):
        baseline = run.previous_baseline(run.agent_id)
        if run.settings.asks_afresh:
            return Earlier([], baseline.epoch)
    else:
        baseline = run.find_baseline(run.agent_id, job.target.base_branch, job.target.base_sha)
        if not job.has_secrets:
            return Earlier(baseline.answers, baseline.epoch)
    return Earlier([answer for answer in baseline.answers if answer.answer != "failed"], baseline.epoch)


def _find_proposals(patterns: str) -> list[Path]:
    paths: list[Path] = []
    for line in patterns.splitlines():
        pattern = line.strip()
        if not pattern:
            continue
        matches = [pattern] if Path(pattern).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if not matches:
            raise MissingProposalsError(f"{pattern}: no such proposals file. Check the log of the step that writes it.")
        paths.extend(Path(match) for match in matches)
    return paths


def _plan_agent(inputs: Inputs, early_stop: EarlyStop | None = None) -> "Plan":
    from bot.agents.spec import AgentSpec
    from bot.runs.plan import RunOptions, plan_run

    name = parse_agent_name(inputs.agent)
    if name.runs_users_code:
        raise InputError(
            "The agent input takes openai:MODEL or builtin:NAME. The image lacks your dependencies, so run your "
            "own code in an earlier step (`paretobot init --agent COMMAND` writes it) and pass proposals."
        )
    spec = AgentSpec(
        name=name,
        prompt=Path(inputs.prompt) if inputs.prompt else None,
        settings=tuple(line for line in inputs.settings.splitlines() if line.strip()),
    )
    options = RunOptions(
        spec, jobs=inputs.jobs, repeats=inputs.repeats, max_cost=inputs.max_cost, early_stop=early_stop
    )
    return plan_run(Path(inputs.benchmark), options)


def _run_agent(run: ActionRun, job: Check | MakeBaseline, plan: "Plan", sampled: Sequence[Answered] = ()) -> Result:
    from bot.agents.cache.answers import Elsewhere
    from bot.runs.propose import open_run

    inputs = run.inputs
    reusable = earlier_answers(run, job) if plan.options.agent.name.kind is AgentKind.MODEL else Earlier()
    plan.options.follows_sample = run.settings.is_first_weekly_attempt
    reusable.answers += [answer for answer in sampled if answer.answer != "failed"]
    benchmark = Path(inputs.benchmark)
    artifact = AnswersArtifact(run, answers_prefix(run.agent_id, reusable.epoch))
    with open_run(plan, log, Elsewhere(reusable.answers, artifact)) as agent_run:
        agent_run.ask()
        asked = agent_run.collect()
        log(f"The agent made {asked.calls:,} calls for {len(asked.proposals):,} tasks.")
        if asked.origin.stopped:
            return evaluate_part(benchmark, asked.proposals, "stopped", inputs.agent_id)
        return evaluate_proposals(benchmark, asked.proposals, inputs.agent_id)


def check_inputs(inputs: Inputs) -> None:
    """Refuse inputs that no commit could be scored with."""
    if inputs.problem:
        raise InputError(inputs.problem)
    if bool(inputs.proposals) == bool(inputs.agent):
        raise InputError("Give exactly one of the inputs proposals and agent.")
    if inputs.proposals and (inputs.prompt or inputs.settings or inputs.repeats > 1 or inputs.max_cost):
        raise InputError(
            "The inputs prompt, settings, repeats and max-cost do nothing beside proposals. "
            "Give them to the step that writes the proposals."
        )


def ask_sample(run: ActionRun) -> Result | None:
    """Ask the model this run's sample afresh. Return None unless the last baseline is of the same agent and tasks."""
    from bot.agents.cache.answers import Elsewhere
    from bot.runs.propose import open_run

    check_inputs(run.inputs)
    check_out_folder(slug(run.agent_id))
    last = run.previous_baseline(run.agent_id)
    if not isinstance(last.found, Result) or len(last.answers) <= SAMPLE_SIZE:
        return None
    plan = _plan_agent(run.inputs)
    if (
        plan.options.agent.name.kind is not AgentKind.MODEL
        or plan.origin.snapshot_ref != last.found.report.snapshot_ref
    ):
        return None
    with open_run(plan, log, Elsewhere(last.answers)) as unchanged:
        if unchanged.lacks_answers():
            return None
    tasks = {one: plan.tasks[one] for one in weekly_sample(last.found, run.settings.run_id)}
    return _run_agent(run, MakeBaseline(), replace(plan, tasks=tasks))


def score_commit(run: ActionRun, job: Check | MakeBaseline, sampled: Sequence[Answered] = ()) -> Result:
    """The `sampled` answers are this run's own, so they are not asked for again."""
    inputs = run.inputs
    check_inputs(inputs)
    if inputs.agent:
        check_out_folder(slug(run.agent_id))
        result = _run_agent(run, job, _plan_agent(inputs, early_stop_for(run, job)), sampled)
    else:
        result = evaluate(Path(inputs.benchmark), _find_proposals(inputs.proposals), inputs.agent_id)
    for notice in (*notices_on_rules(Path(inputs.benchmark), result), *notices_on_confidences(result.every_pr())):
        annotate("warning", notice)
    return result

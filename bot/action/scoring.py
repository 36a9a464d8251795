"""Gets this commit's result: from proposals files, or by running the agent that the inputs name."""

from collections.abc import Callable
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.action.runner import log
from bot.action.settings import Inputs
from bot.benchmarking.evaluate import evaluate
from bot.errors import InputError, MissingProposalsError
from bot.formats.result import Result, Unit


def _find_proposals(patterns: str) -> list[Path]:
    paths: list[Path] = []
    for pattern in filter(None, map(str.strip, patterns.splitlines())):
        matches = [pattern] if Path(pattern).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if not matches:
            raise MissingProposalsError(f"{pattern}: no such proposals file. Check the log of the step that writes it.")
        paths += map(Path, matches)
    return paths


def _run_agent(inputs: Inputs, earlier: Callable[[], list[Unit]]) -> Result:
    from bot.agents.spec import AgentSpec
    from bot.benchmarking.propose import RunOptions, propose
    from bot.render.progress import no_progress

    if not inputs.agent.startswith(("openai:", "builtin:")):
        raise InputError(
            "The agent input takes openai:MODEL or builtin:NAME. The image lacks your dependencies, so run your "
            "own code in an earlier step (`paretobot init --agent COMMAND` writes it) and pass proposals."
        )
    spec = AgentSpec(
        agent=inputs.agent,
        prompt=Path(inputs.prompt) if inputs.prompt else None,
        settings=tuple(filter(str.strip, inputs.settings.splitlines())),
    )
    known = earlier() if inputs.agent.startswith("openai:") else []
    with TemporaryDirectory() as folder:
        out, benchmark = Path(folder, "proposals.jsonl"), Path(inputs.benchmark)
        options = RunOptions(out=out, cache_dir=Path(folder), jobs=inputs.jobs, repeats=inputs.repeats)
        summary = propose(benchmark, spec, options, log, no_progress, known)
        log(f"The agent made {summary.calls:,} calls for {summary.tasks:,} tasks.")
        return evaluate(benchmark, [out], inputs.agent_id)


def score_commit(inputs: Inputs, earlier: Callable[[], list[Unit]]) -> Result:
    """`earlier` fetches the baseline's answers, which spare an unchanged agent its calls."""
    if inputs.problem:
        raise InputError(inputs.problem)
    if bool(inputs.proposals) == bool(inputs.agent):
        raise InputError("Give exactly one of the inputs proposals and agent.")
    if inputs.agent:
        return _run_agent(inputs, earlier)
    return evaluate(Path(inputs.benchmark), _find_proposals(inputs.proposals), inputs.agent_id)

"""Tells the job that runs the user's own agent what it need not ask."""

from contextlib import chdir
from pathlib import Path

import msgspec

from bot.action.answers.artifact import answers_prefix
from bot.action.answers.reuse import stored_answers
from bot.action.answers.scoring import earlier_answers
from bot.action.answers.stopping import baseline_to_run_against
from bot.action.events import Check, MakeBaseline, plan
from bot.action.run import ActionRun
from bot.action.runner import log, set_outputs
from bot.action.settings import Settings
from bot.formats.proposals import Proposal
from bot.storage.disk import write_files
from bot.storage.results import write_result


def _needs_no_answers(run: ActionRun, job: Check) -> bool:
    """An edit can take the place of a push's pending run, so it is spared only if the commit has its answers."""
    is_first_attempt = run.settings.attempt == 1
    return job.is_outdated or (job.is_edit and is_first_attempt and stored_answers(run, job) is not None)


def fetch_answers(settings: Settings, out: Path) -> None:
    """Write the answers that `run --reuse` may take, without their truth, and set the outputs `ask` and `cache`.

    `ask` is `afresh`, `missing`, or empty where the agent need not run. `cache` starts the names of its saved answers.
    In the weekly run's first stage, `sample-seed` is for `run --sample-seed`.
    Where the run may stop early, the output `against` names the file for `run --against`.
    """
    run = ActionRun(settings)
    with chdir(settings.workspace):
        job = plan(settings, run.repo)
        if not isinstance(job, Check | MakeBaseline) or (isinstance(job, Check) and _needs_no_answers(run, job)):
            log("This run needs no new answers.")
            return
        earlier = earlier_answers(run, job)
        baseline = baseline_to_run_against(run, job)
    if baseline:
        against = out.with_suffix(".baseline.json")
        write_result(against, baseline)
        set_outputs({"against": str(against)})
    answers = msgspec.convert(msgspec.to_builtins(earlier.answers), list[Proposal])
    write_files({out: [msgspec.json.encode(answers)]})
    log(f"The baseline has {len(answers):,} answers, which serve if the agent is unchanged.")
    cache = answers_prefix(run.agent_id, earlier.epoch)
    if settings.event == "schedule" and (stage := settings.inputs.stage):
        # A cache of this run's own holds no old answer, and carries the sample's to the second stage.
        seed = str(settings.run_id) if stage == "sample" else ""
        set_outputs({"ask": "missing", "cache": f"{cache}.run-{settings.run_id}", "sample-seed": seed})
    else:
        set_outputs({"ask": "afresh" if settings.asks_afresh else "missing", "cache": cache})

"""Reviews one agent's submission: compares it with its baseline, and applies the gate."""

from msgspec import Struct

from bot.checks.baseline import Baseline, find_baseline
from bot.checks.commands.acceptance import Acceptances, acceptances_for
from bot.checks.config import TargetSettings
from bot.checks.refresh import is_refresh
from bot.checks.setup import inspect_base
from bot.checks.stored import Submission
from bot.checks.target import Target
from bot.errors import ForbiddenError, InputError
from bot.formats.comparison import FailOn
from bot.formats.config import Config
from bot.formats.result import Result
from bot.formats.run import CANDIDATE_PREFIX, UNNAMED, RunRecord
from bot.github.repository import Repository
from bot.render.shared.context import Acceptor, CheckContext, RenderContext
from bot.scoring.automation.change import Tables
from bot.scoring.automation.promise import Promise, check_promises
from bot.scoring.compare.outcome import Compared, Failed, NotEvaluated, Outcome, is_stopped
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import Circumstances, Decision, decide


class ReviewOptions(Struct, kw_only=True):
    """`baseline` is one that the caller already has. Without it, the base branch's artifact is looked up.

    `action_repo` is the repository that the Action came from, and `takes_commands` says whether anything here would
    obey `/paretobot accept`. The bot lacks the permission for `can_rerun_jobs`.
    """

    fail_on: FailOn
    baseline: Baseline | None = None
    acceptances: Acceptances | None = None
    action_repo: str = ""
    takes_commands: bool = True
    can_rerun_jobs: bool = True


class Review(Struct):
    slug: str
    outcome: Outcome
    decision: Decision
    context: RenderContext
    baseline: Baseline | None = None


def review_failure(cause: str, head_sha: str) -> Review:
    """Return the review of a failure that cannot be put down to one agent."""
    outcome = Failed(cause)
    return Review(UNNAMED, outcome, decide(outcome, "confirmed"), RenderContext(head_sha=head_sha))


def _outcome_without_result(record: RunRecord) -> Failed | NotEvaluated:
    if record.status in ("no_key", "no_proposals"):
        return NotEvaluated(record.message)
    return Failed(record.message)


def _judge(
    submission: Submission, baseline: Baseline | None, config: Config, tables: Tables, fail_on: FailOn
) -> tuple[Outcome, Decision]:
    outcome: Outcome
    if submission.result is None or baseline is None:
        outcome = _outcome_without_result(submission.record)
    else:
        outcome = judge(
            baseline.found,
            submission.result,
            scope=config.scope,
            wrong_close=config.gate.wrong_close,
            standard=baseline.standard,
            tables=tables,
            self_reported=submission.is_from_fork,
        )
    return outcome, decide(outcome, fail_on, config.gate)


def _promises_after_refresh(outcome: Outcome, tables: Tables) -> list[Promise]:
    """Only a changed benchmark brings new PRs of the control group."""
    if isinstance(outcome, Compared) and outcome.comparison.benchmark_change and not is_stopped(outcome):
        return check_promises(outcome.candidate, tables.base)
    return []


def _describe(repo: Repository, submission: Submission, target: Target, baseline: Baseline | None) -> CheckContext:
    return CheckContext(
        repo=repo.name,
        number=target.number,
        base_branch=target.base_branch,
        run_id=submission.run_id,
        workflow_file=submission.workflow_file,
        artifact_name=CANDIDATE_PREFIX + submission.slug,
        baseline_run=baseline.source if baseline else None,
        passed_over=baseline.passed_over if baseline else [],
    )


def review(repo: Repository, submission: Submission, target: Target, options: ReviewOptions) -> Review:
    """Review a submission. GitHub is asked about the PR's circumstances only where they could excuse a fault."""
    baseline = None
    if submission.result:
        baseline = options.baseline or find_baseline(
            repo, submission.slug, target.base_branch, target.base_sha, submission.workflow_file
        )
    settings = TargetSettings(repo, target)
    has_baseline = baseline is not None and isinstance(baseline.found, Result)
    tables = settings.tables if has_baseline else Tables()
    try:
        config = settings.of_base if baseline else Config()
        outcome, decision = _judge(submission, baseline, config, tables, options.fail_on)
    except (InputError, ForbiddenError):
        # Without a baseline the settings decide nothing, and the PR that corrects them must be able to land.
        if has_baseline and not is_refresh(repo, target, baseline, submission.record.benchmark):
            raise
        outcome, decision = _judge(submission, baseline, Config(), tables, options.fail_on)
    check = _describe(repo, submission, target, baseline)
    check.changes_automation = tables.base != tables.proposed
    check.takes_commands, check.can_rerun_jobs = options.takes_commands, options.can_rerun_jobs
    if not decision.passes and not isinstance(outcome, Failed):
        if not isinstance(outcome, Compared):
            check.setup = inspect_base(repo, target.base_branch, submission.slug, options.action_repo)
        accepted = acceptances_for(repo, options.acceptances, target) if options.acceptances else []
        circumstances = Circumstances(
            is_refresh=is_refresh(repo, target, baseline, submission.record.benchmark) and settings.keeps_automation(),
            is_base_set_up=check.setup is None or check.setup.is_set_up,
            accepted=frozenset(fault for one in accepted for fault in one.covers.get(submission.slug, ())),
        )
        decision = decide(outcome, options.fail_on, decision.policy, circumstances)
        if decision.accepted:
            check.acceptors = [Acceptor(acceptance.login, acceptance.reason) for acceptance in accepted]

    context = RenderContext(
        agent=submission.record.agent_id or "",
        server_url=repo.server_url,
        head_sha=target.head_sha,
        check=check,
        is_baseline_from_file=baseline is not None and baseline.is_from_file,
        is_self_reported=submission.is_from_fork,
        promises=_promises_after_refresh(outcome, tables),
    )
    return Review(submission.slug, outcome, decision, context, baseline)

"""A submission and its baseline in; the verdict, the gate's decision and the comment out."""

import re
import shlex

from msgspec import Struct

from bot.checks.baseline import Baseline, find_baseline
from bot.checks.stored import Submission
from bot.formats.comparison import FailOn
from bot.formats.result import Result
from bot.formats.run import BASELINE_PREFIX, CANDIDATE_PREFIX
from bot.github.repository import Repository
from bot.github.types import PullRequest
from bot.render.present import present, present_unscored
from bot.render.text import TrustedText, code_span
from bot.render.view import RenderContext, View
from bot.scoring.verdict import Judgement, gate_faults, judge
from bot.storage.benchmark import is_refresh


class Target(Struct):
    """What is under review. `number` is the PR, or the last PR of a merge group."""

    number: int | None
    head_sha: str
    base_branch: str
    base_sha: str
    is_group: bool = False

    @classmethod
    def of(cls, pull: PullRequest, base_sha: str = "") -> "Target":
        return cls(pull.number, pull.head.sha, pull.base.ref, base_sha or pull.base.sha)


class Review(Struct):
    """`faults` is what fails the gate; empty when it passes."""

    slug: str
    view: View
    faults: list[str]
    judgement: Judgement | None = None
    baseline: Baseline | None = None


def parse_queue_ref(ref: str) -> tuple[str, int, str] | None:
    """The base branch, the PR and the base commit in the name of a merge queue's branch."""
    match = re.fullmatch(r"(?:refs/heads/)?gh-readonly-queue/(.+)/pr-(\d+)-([0-9a-f]{40})", ref)
    return (match[1], int(match[2]), match[3]) if match else None


def _reproduce(repo: Repository, submission: Submission, baseline: Baseline) -> list[str]:
    if baseline.run is None or submission.is_from_fork:
        return []
    host = repo.server_url.partition("://")[2]
    where = repo.name if host == "github.com" else f"{host}/{repo.name}"
    sides = (baseline.run.id, BASELINE_PREFIX, "baseline"), (submission.run_id, CANDIDATE_PREFIX, "candidate")
    return [
        *(f"gh run download {run} -R {where} -n {prefix}{submission.slug} -D {side}" for run, prefix, side in sides),
        "paretobot compare baseline/result.json candidate/result.json",
    ]


def _review_unscored(submission: Submission, target: Target, fail_on: FailOn) -> Review:
    record, branch = submission.record, f"paretobot/pr-{target.number}"
    workflow = shlex.quote(submission.workflow_file or "paretobot.yml")
    commands = (
        f"git fetch origin {target.head_sha} && git push origin {target.head_sha}:refs/heads/{branch}",
        f"gh workflow run {workflow} --ref {branch}",
    )
    advice = "After reviewing its code, a maintainer can evaluate it with {} and then {}."
    setting = RenderContext(head_sha=target.head_sha, advice=TrustedText(advice.format(*map(code_span, commands))))
    if record.status in ("no_key", "no_proposals"):
        # Missing proposals look the same whether the agent lacked its key or crashed, so they cannot pass by default.
        fails = fail_on == "any" or (fail_on == "confirmed" and record.status == "no_proposals")
        view = present_unscored(record.agent_id, "not_evaluated", record.message, setting)
        return Review(submission.slug, view, ["not_evaluated"] if fails else [])
    return Review(submission.slug, present_unscored(record.agent_id, "error", record.message, setting), ["error"])


def _changed_paths(repo: Repository, target: Target, baseline: Baseline) -> list[str] | None:
    if target.is_group and baseline.run and baseline.distance:  # The group holds the PRs ahead in the queue too.
        return repo.paths_between(baseline.run.head_sha, target.head_sha)
    return None if target.number is None else repo.changed_paths(target.number)


def _how_to_make_a_baseline(target: Target, baseline: Baseline) -> TrustedText:
    if baseline.is_from_file:
        return TrustedText("Point the baseline input at a result file, or remove it to use the base branch's artifact.")
    return TrustedText(
        f"To make a baseline, push to {code_span(target.base_branch)} or run the workflow on it by hand. "
        "Then update this PR's branch, or re-run this check if the base has not moved."
    )


def review(
    repo: Repository, submission: Submission, target: Target, fail_on: FailOn, baseline: Baseline | None = None
) -> Review:
    record, result = submission.record, submission.result
    if result is None:
        return _review_unscored(submission, target, fail_on)
    baseline = baseline or find_baseline(
        repo, submission.slug, target.base_branch, target.base_sha, submission.workflow_file
    )
    judgement = judge(baseline.found, result, self_reported=submission.is_from_fork)
    paths = _changed_paths(repo, target, baseline) if judgement.comparison.verdict == "not_comparable" else None
    refresh_only = bool(paths) and is_refresh(paths or (), baseline.benchmark or record.benchmark)
    setting = RenderContext(
        server_url=repo.server_url,
        head_sha=target.head_sha,
        baseline_source=baseline.source,
        passed_over=baseline.passed_over,
        # A fork wrote its own artifact, so the report in it is not ours to vouch for.
        report_url="" if submission.is_from_fork else f"{repo.run_url(submission.run_id)}#artifacts",
        reproduce=_reproduce(repo, submission, baseline),
        self_reported=submission.is_from_fork,
        is_refresh=refresh_only,
        is_stale=bool(baseline.distance) and isinstance(baseline.found, Result),
        advice=_how_to_make_a_baseline(target, baseline),
    )
    faults = gate_faults(judgement.comparison, fail_on, refresh_only=refresh_only)
    return Review(submission.slug, present(result.report.subject_id, judgement, setting), faults, judgement, baseline)

"""A submission and its baseline in; the verdict, the gate's decision and the comment out."""

import re
import shlex

from msgspec import Struct

from bot.errors import InputError
from bot.files.benchmark import is_refresh
from bot.formats.comparison import FailOn
from bot.formats.result import Result
from bot.formats.run import BASELINE_PREFIX, CANDIDATE_PREFIX
from bot.github.comments import Thread
from bot.github.repository import Repository
from bot.github.types import PullRequest
from bot.pipeline.baseline import Baseline, find_baseline
from bot.pipeline.stored import Submission
from bot.render.markdown import UserTemplate, render_comment
from bot.render.present import present, present_unscored
from bot.render.text import Words, code_span
from bot.render.view import Setting, View
from bot.scoring.verdict import Judgement, gate_faults, judge


class Target(Struct):
    """What is under review. `number` is the PR, or the last PR of a merge group."""

    number: int | None
    head_sha: str
    base_branch: str
    base_sha: str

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
    if baseline.run_id is None or submission.is_from_fork:
        return []
    host = repo.server_url.partition("://")[2]
    where = repo.name if host == "github.com" else f"{host}/{repo.name}"
    sides = (baseline.run_id, BASELINE_PREFIX, "baseline"), (submission.run_id, CANDIDATE_PREFIX, "candidate")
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
    setting = Setting(head_sha=target.head_sha, advice=Words(advice.format(*map(code_span, commands))))
    if record.status == "not_evaluated":
        view = present_unscored(record.agent_id, "not_evaluated", record.message, setting)
        return Review(submission.slug, view, ["not_evaluated"] if fail_on == "any" else [])
    return Review(submission.slug, present_unscored(record.agent_id, "error", record.message, setting), ["error"])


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
    refresh_only = False
    if judgement.comparison.verdict == "not_comparable" and target.number is not None:
        paths = repo.changed_paths(target.number)
        refresh_only = bool(paths) and is_refresh(paths or (), baseline.benchmark or record.benchmark)
    setting = Setting(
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
        advice=Words(
            f"To make a baseline, push to {code_span(target.base_branch)} or run the workflow on it by hand. "
            "Then update this PR's branch, or re-run this check if the base has not moved."
        ),
    )
    faults = gate_faults(judgement.comparison, fail_on, refresh_only=refresh_only)
    return Review(submission.slug, present(record.agent_id, judgement, setting), faults, judgement, baseline)


def default_branch_template(repo: Repository, path: str | None) -> UserTemplate | None:
    """Where a PR's code must not run, its template is not used either."""
    if not path:
        return None
    source = repo.default_branch_file(path)
    if source is None:
        raise InputError(f"{path}: no such template on the default branch. Commit it there, or remove the setting.")
    return UserTemplate(path, source)


def retract(thread: Thread, head_sha: str, view: View) -> list[str]:
    """Replace each verdict about an older commit with `view`. Returns the URLs of those comments."""
    stale = [marked.key for marked in thread.ours() if marked.head not in ("-", head_sha)]
    return list(filter(None, (thread.keep(key, head_sha, render_comment(view), create=False) for key in stale)))

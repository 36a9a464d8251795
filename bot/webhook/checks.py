"""Brings a PR's comment and check, or a merge group's check, in line with the results that are stored."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.files.config import parse_config
from bot.formats.config import CONFIG_FILE
from bot.github.app import App, Conclusion
from bot.github.comments import Thread
from bot.github.repository import Repository
from bot.github.types import PullRequest, Run
from bot.pipeline.review import Review, Target, default_branch_template, parse_queue_ref, retract, review
from bot.pipeline.stored import runs_of, submissions
from bot.render.markdown import UserTemplate, render_comment
from bot.render.present import present_unscored
from bot.render.text import Words, code_span
from bot.render.view import Setting
from bot.webhook.database import Acceptance, Database

_MAX_GROUP_DEPTH: Final = 100


class Assessment(Struct):
    reviews: list[Review]
    template: UserTemplate | None = None

    def losses(self) -> list[str]:
        """All that accepting this commit accepts."""
        found = {(one.slug, fault) for one in self.reviews for fault in one.faults}
        for one in self.reviews:
            found |= {
                (one.slug, action) for action in (one.judgement.comparison.regressed_actions if one.judgement else ())
            }
        return sorted(f"{slug}:{fault}" for slug, fault in found if fault != "error")


def _failed(error: InputError, head_sha: str) -> Assessment:
    return Assessment([Review("", present_unscored("", "error", str(error), Setting(head_sha=head_sha)), ["error"])])


class Checker:
    def __init__(self, app: App, database: Database, repo: Repository) -> None:
        self._app, self._database, self._repo = app, database, repo

    def _assess(self, runs: list[Run], target: Target, finished_run: int) -> Assessment:
        """A run that is still going may have more agents to come, so it does not count yet."""
        finished = [run for run in runs if run.status == "completed" or run.id == finished_run]
        try:
            found = submissions(self._repo, finished, target.base_branch)
            if not found:
                return Assessment([])
            config = parse_config(self._repo.default_branch_file(CONFIG_FILE) or "")
            judge = partial(review, self._repo, fail_on=config.fail_on)
            reviews = [judge(one, replace(target, base_sha=one.record.base_sha or target.base_sha)) for one in found]
            return Assessment(reviews, default_branch_template(self._repo, config.template))
        except InputError as error:
            return _failed(error, target.head_sha)

    def assess_pull(self, pull: PullRequest, finished_run: int = 0) -> Assessment:
        return self._assess(runs_of(self._repo, pull), Target.of(pull), finished_run)

    def _publish(self, target: Target, assessment: Assessment, accepted: list[Acceptance], is_group: bool) -> None:
        reviews = assessment.reviews
        for one in reviews:
            one.view.notes[:0] = [
                Words(f"{code_span(taken.login)} accepted this trade: {code_span(taken.reason)}") for taken in accepted
            ]
        try:
            texts = [render_comment(one.view, assessment.template) for one in reviews]
        except InputError as error:
            return self._publish(target, _failed(error, target.head_sha), [], is_group)
        faults = {f"{one.slug}:{fault}" for one in reviews for fault in one.faults}
        # A merge group also holds other PRs, whose losses nobody has accepted.
        covered = {loss for taken in accepted for loss in (taken.covers if is_group else assessment.losses())}
        verdicts = sorted({one.view.verdict for one in reviews})
        is_undecided = not {"no_baseline", "not_evaluated"}.isdisjoint(verdicts) and not faults
        conclusion: Conclusion = "failure" if faults - covered else "neutral" if is_undecided else "success"
        title = ", ".join(verdicts) + (" (accepted)" if faults and conclusion == "success" else "")
        lines = (f"- {code_span(one.view.agent)}: **{one.view.verdict}**, {one.view.headline}" for one in reviews)
        self._app.set_check(self._repo, target.head_sha, conclusion, title, "\n".join(lines) if texts[1:] else texts[0])
        if not is_group and target.number is not None:
            thread = Thread(self._repo, target.number)
            for one, text in zip(reviews, texts, strict=True):
                if one.slug:
                    thread.keep(one.slug, target.head_sha, text)
                else:
                    retract(thread, target.head_sha, one.view)
        return None

    def check_pull(self, number: int, finished_run: int = 0) -> None:
        pull, name = self._repo.pull(number), self._repo.name
        if pull.state != "open":
            return self._database.stop_waiting(name, number)
        # Recorded before the look-up, so that a baseline which lands during it is not missed.
        self._database.start_waiting(name, number, pull.base.ref)
        assessment = self.assess_pull(pull, finished_run)
        if assessment.reviews:
            acceptance = self._database.acceptance(name, number, pull.head.sha)
            self._publish(Target.of(pull), assessment, [acceptance] if acceptance else [], is_group=False)
        else:
            pending = present_unscored("", "pending", "", Setting(head_sha=pull.head.sha))
            retract(Thread(self._repo, number), pull.head.sha, pending)
        if all(one.baseline is None or one.baseline.distance == 0 for one in assessment.reviews):
            self._database.stop_waiting(name, number)
        return None

    def _group(self, sha: str) -> tuple[list[Run], Target] | None:
        runs = [run for run in self._repo.runs(sha) if run.event == "merge_group" and not run.is_fork]
        queued = parse_queue_ref(runs[0].head_branch or "") if runs else None
        return (runs, Target(queued[1], sha, queued[0], queued[2])) if queued else None

    def _held_acceptances(self, target: Target, commits_behind: int) -> Iterator[Acceptance]:
        """Of the group's own PR, and of those ahead of it in the queue that the baseline does not yet hold."""
        for depth in range(min(commits_behind, _MAX_GROUP_DEPTH) + 1):
            if depth:
                if (ahead := self._group(target.base_sha)) is None:
                    return
                target = ahead[1]
            pull = self._repo.pull(target.number or 0)
            if acceptance := self._database.acceptance(self._repo.name, pull.number, pull.head.sha):
                yield acceptance

    def check_group(self, sha: str, finished_run: int = 0) -> None:
        if (group := self._group(sha)) is None:
            return
        runs, target = group
        assessment = self._assess(runs, target, finished_run)
        if assessment.reviews:
            behind = max((one.baseline.distance or 0 for one in assessment.reviews if one.baseline), default=0)
            is_failing = any(one.faults for one in assessment.reviews)
            accepted = list(self._held_acceptances(target, behind)) if is_failing else []
            self._publish(target, assessment, accepted, is_group=True)

"""Brings a PR's comment and check, or a merge group's check, in line with the results that are stored."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from bot.checks.publish import Policy, Rendered, post, retract_the_rest, review_stored
from bot.checks.review import Target, parse_queue_ref
from bot.checks.stored import finished_runs, runs_of
from bot.formats.config import CONFIG_FILE
from bot.github.app import App, Conclusion
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.github.types import PullRequest, Run
from bot.render.text import TrustedText, code_span
from bot.storage.config import parse_config
from bot.webhook.database import Acceptance, Database

_MAX_GROUP_DEPTH: Final = 100


def _faults(rendered: list[Rendered]) -> set[str]:
    return {f"{one.review.slug}:{fault}" for one in rendered for fault in one.review.faults}


def losses(rendered: list[Rendered]) -> list[str]:
    """All that accepting these verdicts accepts. An error is no trade."""
    found = _faults(rendered)
    for review in (one.review for one in rendered):
        if review.judgement:
            found |= {f"{review.slug}:{action}" for action in review.judgement.comparison.regressed_actions}
    return sorted(loss for loss in found if not loss.endswith(":error"))


class Checker:
    def __init__(self, app: App, database: Database, repo: Repository) -> None:
        self._app, self._database, self._repo = app, database, repo

    def _policy(self, accepted: list[Acceptance]) -> Policy:
        config = parse_config(self._repo.default_branch_file(CONFIG_FILE) or "")
        notes = [
            TrustedText(f"{code_span(one.login)} accepted this trade: {code_span(one.reason)}") for one in accepted
        ]
        return Policy(fail_on=config.fail_on, template=config.template, notes=notes)

    def _accepted(self, pull: PullRequest) -> list[Acceptance]:
        return list(filter(None, [self._database.acceptance(self._repo.name, pull.number, pull.head.sha)]))

    def review_pull(self, pull: PullRequest, finished_run: Run | None = None) -> list[Rendered]:
        runs = runs_of(self._repo, pull, finished_run)
        return review_stored(self._repo, runs, Target.of(pull), lambda: self._policy(self._accepted(pull)))

    def _set_check(self, sha: str, rendered: list[Rendered], accepted: list[Acceptance]) -> None:
        faults, views = _faults(rendered), [one.review.view for one in rendered]
        unaccepted = faults.difference(*(one.covers for one in accepted))
        verdicts = sorted({view.verdict for view in views})
        is_undecided = not {"no_baseline", "not_evaluated"}.isdisjoint(verdicts) and not faults
        conclusion: Conclusion = "failure" if unaccepted else "neutral" if is_undecided else "success"
        title = ", ".join(verdicts) + (" (accepted)" if faults and not unaccepted else "")
        lines = (
            f"- {code_span(view.agent)} **{view.verdict}**: {view.headline} {code_span(' '.join(view.cause))}"
            for view in views
        )
        self._app.set_check(self._repo, sha, conclusion, title, "\n".join(lines) if views[1:] else rendered[0].text)

    def check_pull(self, number: int, finished_run: Run | None = None) -> None:
        pull, name, rendered = self._repo.pull(number), self._repo.name, []
        if pull.state == "open":
            # Recorded before the look-up, so that a baseline which lands during it is not missed.
            self._database.start_waiting(name, number, pull.base.ref)
            thread = CommentThread(self._repo, number)
            if rendered := self.review_pull(pull, finished_run):
                self._set_check(pull.head.sha, rendered, self._accepted(pull))
                post(thread, pull.head.sha, rendered)
            retract_the_rest(thread, pull.head.sha)
        if all(one.review.baseline is None or one.review.baseline.distance == 0 for one in rendered):
            self._database.stop_waiting(name, number)

    def _group(self, sha: str, runs: list[Run]) -> Target | None:
        names = (run.head_branch or "" for run in runs if run.event == "merge_group")
        queued = next(filter(None, map(parse_queue_ref, names)), None)
        return Target(queued[1], sha, queued[0], queued[2], is_group=True) if queued else None

    def _held_acceptances(self, group: Target | None) -> Iterator[Acceptance]:
        """Of the group's own PR, and of those ahead of it that are still in the queue."""
        for _ in range(_MAX_GROUP_DEPTH):
            if group is None or (pull := self._repo.pull(group.number or 0)).state != "open":
                return
            yield from self._accepted(pull)
            group = self._group(group.base_sha, self._repo.runs(group.base_sha))

    def check_group(self, sha: str, finished_run: Run | None = None) -> None:
        runs = [run for run in finished_runs(self._repo, sha, finished_run) if run.event == "merge_group"]
        if group := self._group(sha, runs):
            accepted = list(self._held_acceptances(group))
            if rendered := review_stored(self._repo, runs, group, partial(self._policy, accepted)):
                self._set_check(sha, rendered, accepted)

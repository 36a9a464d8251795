"""Brings a PR's comment and check, or a merge group's check, in line with the results that are stored."""

from bot.checks.commands import CommandDesk
from bot.checks.publish import Rendered, post, retract_the_rest
from bot.checks.relay import RelayOptions, review_stored
from bot.checks.review import Review, ReviewOptions
from bot.checks.slash import SlashCommand
from bot.checks.stored import finished_runs, runs_of
from bot.checks.target import Target, find_group
from bot.formats.config import CONFIG_FILE
from bot.github.app import App, Conclusion
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.github.types import PullRequest, Run
from bot.render.text import code_span
from bot.storage.config import parse_config
from bot.webhook.database import Database, StoredAcceptances


def _conclusion(reviews: list[Review]) -> Conclusion:
    """A check that passes without a comparison, and without a maintainer's word, is only neutral."""
    if not all(review.decision.passes for review in reviews):
        return "failure"
    for review in reviews:
        if review.outcome.verdict in ("no_baseline", "not_evaluated") and not review.decision.accepted:
            return "neutral"
    return "success"


def _title(rendered: list[Rendered]) -> str:
    """One agent's title is the first line of its comment. Several agents' titles give only the leading words."""
    if len(rendered) == 1:
        view = rendered[0].view
        return f"{view.title}: {view.summary} {view.ruling}"
    return ", ".join(sorted({one.view.title for one in rendered}))


def _summary(rendered: list[Rendered]) -> str:
    if len(rendered) == 1:
        return rendered[0].text
    lines = []
    for one in rendered:
        view = one.view
        opening = f"**{view.title}**: {view.summary} **{view.ruling}**"
        lines.append(f"- {code_span(view.agent)} {opening} {code_span(' '.join(view.cause))}")
    return "\n".join(lines)


class Checker:
    def __init__(self, app: App, database: Database, repo: Repository) -> None:
        self._app = app
        self._database = database
        self._repo = repo
        self._acceptances = StoredAcceptances(database, repo.name)

    def _read_options(self) -> RelayOptions:
        config = parse_config(self._repo.read_file(CONFIG_FILE) or "")
        review = ReviewOptions(fail_on=config.fail_on, acceptances=self._acceptances)
        return RelayOptions(review=review, template=config.template)

    def _review_pull(self, pull: PullRequest, finished_run: Run | None = None) -> list[Rendered]:
        runs = runs_of(self._repo, pull, finished_run)
        return review_stored(self._repo, runs, Target.of(pull), self._read_options)

    def _set_check(self, sha: str, rendered: list[Rendered]) -> None:
        reviews = [one.review for one in rendered]
        self._app.set_check(self._repo, sha, _conclusion(reviews), _title(rendered), _summary(rendered))

    def check_pull(self, number: int, finished_run: Run | None = None) -> None:
        pull = self._repo.pull(number)
        rendered = []
        if pull.state == "open":
            # This is recorded before the look-up, so that a baseline which lands during it is not missed.
            self._database.start_waiting(self._repo.name, number, pull.base.ref)
            thread = CommentThread(self._repo, number)
            rendered = self._review_pull(pull, finished_run)
            if rendered:
                self._set_check(pull.head.sha, rendered)
                post(thread, pull.head.sha, rendered)
            retract_the_rest(thread, pull.head.sha)
        baselines = [one.review.baseline for one in rendered if one.review.baseline]
        if all(baseline.is_of_the_base_itself for baseline in baselines):
            self._database.stop_waiting(self._repo.name, number)

    def check_group(self, sha: str, finished_run: Run | None = None) -> None:
        runs = [run for run in finished_runs(self._repo, sha, finished_run) if run.event == "merge_group"]
        group = find_group(runs)
        rendered = review_stored(self._repo, runs, group, self._read_options) if group else []
        if rendered:
            self._set_check(sha, rendered)

    def obey(self, command: SlashCommand) -> None:
        desk = CommandDesk(self._repo, self._acceptances, lambda pull: [one.review for one in self._review_pull(pull)])
        if desk.obey(command):
            self.check_pull(command.number)

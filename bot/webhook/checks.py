"""Brings a PR's comment and check, or a merge group's check, in line with the results that are stored."""

from msgspec import Struct

from bot.checks.commands.obey import CommandHandler
from bot.checks.commands.parse import SlashCommand
from bot.checks.publish import Rendered, post, retract_the_rest
from bot.checks.relay import RelayOptions, review_stored, runs_at, should_store_a_result
from bot.checks.review import Review, ReviewOptions
from bot.checks.stored import is_about
from bot.checks.target import Target, find_group
from bot.formats.config import CONFIG_FILE
from bot.github.app import App, Conclusion
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.github.types import PullRequest, Run
from bot.render.shared.text import code_span, listed
from bot.scoring.compare.outcome import Uncompared, is_stopped
from bot.storage.config import parse_config
from bot.webhook.database import Database, StoredAcceptances


def _conclusion(reviews: list[Review]) -> Conclusion:
    """A check that passes without a comparison, and without a maintainer's word, is only neutral."""
    if not all(review.decision.passes for review in reviews):
        return "failure"
    for review in reviews:
        compared_nothing = isinstance(review.outcome, Uncompared) or review.outcome.verdict == "not_evaluated"
        if compared_nothing and not review.decision.accepted:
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


class _PullState(Struct):
    """Where one open PR stands. It is pending while a run may still change that."""

    number: int
    rendered: list[Rendered]
    is_pending: bool


def _shared_summary(states: list[_PullState]) -> str:
    """Name each PR's verdict. The PRs' own comments hold the details."""
    lines = ["This commit is the head of several pull requests. The check shows the worst of their verdicts.", ""]
    for state in states:
        titles = ["pending"] if state.is_pending else sorted({one.view.title for one in state.rendered})
        lines.append(f"- PR {state.number}: {', '.join(titles) or 'no result'}")
    return "\n".join(lines)


class Checker:
    def __init__(self, app: App, database: Database, repo: Repository) -> None:
        self._app = app
        self._database = database
        self._repo = repo
        self._acceptances = StoredAcceptances(database, repo.name)

    def _read_options(self) -> RelayOptions:
        config = parse_config(self._repo.read_file(CONFIG_FILE) or "")
        review = ReviewOptions(fail_on=config.fail_on, acceptances=self._acceptances, can_rerun_jobs=False)
        return RelayOptions(review=review, template=config.template)

    def _review_pull(self, pull: PullRequest, runs: list[Run]) -> list[Rendered]:
        its_runs = [run for run in runs if is_about(run, pull)]
        return review_stored(self._repo, its_runs, Target.of(pull), self._read_options)

    def _state_of(self, pull: PullRequest, runs: list[Run]) -> _PullState:
        """`runs` are all those at the PR's head. A workflow's first run there has no earlier verdict to outdate."""
        its_runs = [run for run in runs if is_about(run, pull)]
        has_run_before = {run.path for run in runs if run.status == "completed"}
        repeats = [run for run in its_runs if run.status != "completed"]
        repeats = [run for run in repeats if run.path in has_run_before or run.run_attempt > 1]
        is_running = any(should_store_a_result(self._repo, run, pull.base.ref) for run in repeats)
        is_about_to_run = bool(has_run_before) and not its_runs
        return _PullState(pull.number, self._review_pull(pull, runs), is_running or is_about_to_run)

    def _pulls_at(self, sha: str, runs: list[Run], known: PullRequest | None = None) -> list[PullRequest]:
        """Return the open PRs whose head is this commit. GitHub finds PRs by branch, and the runs name the branches."""
        heads = [(run.head_repository, run.head_branch) for run in runs if run.event == "pull_request"]
        labels = {f"{source.full_name.partition('/')[0]}:{branch}" for source, branch in heads if source}
        pulls = {known.number: known} if known else {}
        for label in sorted(labels):
            for pull in self._repo.open_pulls(head=label):
                if pull.head.sha == sha:
                    pulls.setdefault(pull.number, pull)
        return list(pulls.values())

    def _set_check(self, sha: str, states: list[_PullState]) -> None:
        rendered = [one for state in states for one in state.rendered]
        conclusion = _conclusion([one.review for one in rendered])
        if conclusion != "failure" and any(state.is_pending for state in states):
            # It fails because a check that has concluded cannot be relied on to go back to `in_progress`.
            title = "pending: a new run has not ended yet"
            summary = "The check is set again when the run ends. If none starts, close and reopen the pull request."
            self._app.set_check(self._repo, sha, "failure", title, summary, create=bool(rendered))
        elif rendered:
            summary = _summary(rendered) if len(states) == 1 else _shared_summary(states)
            self._app.set_check(self._repo, sha, conclusion, _title(rendered), summary)

    def check_pull(self, number: int, finished_run: Run | None = None) -> list[str]:
        """Update the PR's comments and check. Return its head instead if that needs `check_commit`.

        A check that several PRs share is left to the commit's own job, so that their jobs cannot race to set it.
        """
        pull = self._repo.pull(number)
        sha = pull.head.sha
        if pull.state != "open":
            self._database.stop_waiting(self._repo.name, number)
            return [sha]
        # This is recorded before the look-up, so that a baseline which lands during it is not missed.
        self._database.start_waiting(self._repo.name, number, pull.base.ref)
        runs = runs_at(self._repo, sha, finished_run)
        state = self._state_of(pull, runs)
        is_shared = len(self._pulls_at(sha, runs, pull)) > 1
        if not is_shared:
            self._set_check(sha, [state])
        thread = CommentThread(self._repo, number)
        post(thread, sha, state.rendered)
        retract_the_rest(thread, sha)
        baselines = [one.review.baseline for one in state.rendered if one.review.baseline]
        if all(baseline.is_of_the_base_itself for baseline in baselines):
            self._database.stop_waiting(self._repo.name, number)
        return [sha] if is_shared else []

    def check_commit(self, sha: str, finished_run: Run | None = None) -> None:
        """Set the check to the worst verdict of the open PRs that have this head."""
        runs = runs_at(self._repo, sha, finished_run)
        self._set_check(sha, [self._state_of(pull, runs) for pull in self._pulls_at(sha, runs)])

    def check_group(self, sha: str, finished_run: Run | None = None) -> None:
        runs = [run for run in runs_at(self._repo, sha, finished_run) if run.event == "merge_group"]
        if group := find_group(runs):
            rendered = review_stored(self._repo, runs, group, self._read_options)
            self._set_check(sha, [_PullState(group.number or 0, rendered, is_pending=False)])

    def _reviews_of(self, pull: PullRequest) -> list[Review]:
        return [one.review for one in self._review_pull(pull, runs_at(self._repo, pull.head.sha))]

    def _stopped_runs(self, number: int) -> list[int]:
        """Return the ids of the runs whose result for this PR was stopped early."""
        checks = (one.context.check for one in self._reviews_of(self._repo.pull(number)) if is_stopped(one.outcome))
        return sorted({check.run_id for check in checks if check})

    def obey(self, command: SlashCommand) -> list[str]:
        """Carry out a command, and return the commits that need `check_commit`."""
        handler = CommandHandler(self._repo, self._acceptances, self._reviews_of)
        if not handler.obey(command):
            return []
        if command.name == "rerun" and (stopped := self._stopped_runs(command.number)):
            how = listed([code_span(f"gh run rerun {run_id}") for run_id in stopped])
            handler.reply(command, f"This App cannot start a run. To have the rest of the PRs asked, run {how}.")
        return self.check_pull(command.number)

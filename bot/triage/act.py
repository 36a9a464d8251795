"""Asks the agent about one open PR, and does what `[automate]` allows."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.clones.locate import Remote
from bot.errors import AgentError, InputError
from bot.formats.config import CONFIG_FILE, Automation
from bot.formats.proposals import Proposal
from bot.formats.snapshot import Task
from bot.github.history.pulls import read_repository
from bot.github.moderation import Moderation, TimelineEntry
from bot.github.parallel import Parallel
from bot.history.timeline import Label, Pull
from bot.label_names import label_identity
from bot.render.shared.text import brief_reason, one_line, rounded_confidence
from bot.runs.evaluate import notices_on_confidences
from bot.runs.plan import RunOptions, plan_run
from bot.runs.propose import find_identity_key, open_run
from bot.scoring.automation.acts import automated_acts
from bot.sources.surroundings import read_pull
from bot.triage.case import Case, Committed, prepare_case
from bot.triage.closes import DailyCloses
from bot.triage.proof import BaselineUnderWay, Stored, UnprovenError, require_proof
from bot.triage.restraint import participants, why_not_act, why_not_close, why_not_label, why_not_yet

_OVER_LIMIT: Final = "the limit on closes in 24 hours is reached (--max-closes)"


class Orders(Struct, kw_only=True):
    """Without `applies`, nothing is written. `find_results` returns those that may prove the agent."""

    automation: Automation
    find_results: Callable[[], Stored]
    agent: RunOptions
    remote: Remote
    applies: bool
    max_closes: int


def _describe(answer: Proposal) -> str:
    confidence = "" if answer.confidence is None else f", confidence {rounded_confidence(answer.confidence)}"
    labels = f", labels: {one_line(', '.join(answer.labels))}" if answer.labels else ""
    reason = f". Its reason: {brief_reason(answer.reason, 500)}" if answer.reason else "."
    return f"The agent says {answer.answer}{confidence}{labels}{reason}"


class Triage:
    def __init__(self, github: Parallel, committed: Committed, orders: Orders, warn: Callable[[str], None]) -> None:
        self._github, self._committed, self._orders, self._warn = github, committed, orders, warn
        self._moderation = Moderation(github, committed.repo)
        self._own_login = github.pool.submit(self._moderation.own_login)
        self._repository = github.pool.submit(read_repository, github.graphql, committed.repo)

    def _check_account(self) -> None:
        """A later benchmark must be able to tell these acts from the maintainers'."""
        login = self._own_login.result()
        if self._committed.conventions.is_person(login):
            raise InputError(
                f"The token is {login}'s, so the agent's acts would later be scored as a maintainer's. Use a "
                f"workflow's or an App's token, or list an account that only the agent uses under `agents` in "
                f"{CONFIG_FILE}."
            )
        if not self._committed.rules.agents:
            self._warn(
                f"List the account that acts under `agents` in {CONFIG_FILE}, so that `snapshot` knows its labels and "
                f'closes for the agent\'s own: agents = ["{login or "github-actions[bot]"}"]'
            )

    def _check_proof(self) -> None:
        """A run that writes nothing only warns, so that any agent can be tried on an open PR."""
        orders, committed = self._orders, self._committed
        if not orders.automation.close and not orders.automation.labels:
            return
        key = find_identity_key(committed.folder, orders.agent, committed.snapshot)
        try:
            require_proof(orders.find_results(), key, committed.folder, orders.automation)
        except UnprovenError as error:
            if orders.applies:
                raise
            self._warn(f"With --apply, nothing would be done. {error}")

    def _ask(self, task: Task) -> Proposal:
        """A run that keeps its exchanges returns a failed call, where another would speak of a benchmark's share."""
        snapshot = replace(self._committed.snapshot, tasks=[task])
        plan = plan_run(self._committed.folder, replace(self._orders.agent, keeps_exchanges=True), snapshot)
        with open_run(plan, self._warn) as run:
            run.ask()
            [answer] = run.collect().proposals
        if answer.answer == "failed":
            raise AgentError("The agent failed, so nothing was done. Fix the cause above, and run again.")
        for notice in notices_on_confidences([answer]):
            self._warn(notice)
        return answer

    def _label(self, task: Task, pull: Pull, names: list[str], labels: list[Label]) -> Iterator[str]:
        spellings = {label_identity(label.name): label.name for label in labels}
        too_early = why_not_yet(task, self._orders.automation.labels_since)
        reasons = {name: too_early or why_not_label(name, pull, spellings) for name in names}
        yield from (f"Not adding the label {name}: {reason}." for name, reason in reasons.items() if reason)
        if wanted := [spellings[label_identity(name)] for name, reason in reasons.items() if reason is None]:
            if self._orders.applies:
                self._moderation.add_labels(pull.number, wanted)
            yield f"{'Added' if self._orders.applies else 'Would add'} the labels: {', '.join(wanted)}."

    def _look_up_outsiders(self, case: Case, pull: Pull, timeline: list[TimelineEntry]) -> Iterator[str]:
        """Ask GitHub at once about all who took part. The result waits for its replies only when it is read."""
        conventions = self._committed.conventions
        others = participants(pull, timeline, conventions) - case.maintainers
        unknown = [login for login in others if not conventions.is_listed_maintainer(login)]
        return compress(unknown, self._github.pool.map(self._moderation.is_known_outsider, unknown))

    def _close(
        self, case: Case, pull: Pull, timeline: list[TimelineEntry], outsiders: set[str], closes: DailyCloses
    ) -> str:
        too_early = why_not_yet(case.task, self._orders.automation.close_since)
        if reason := too_early or why_not_close(case, pull, timeline, outsiders, self._committed.conventions):
            return f"Not closing it: {reason}."
        if not closes.has_room_for(pull.number):
            return f"Not closing it: {_OVER_LIMIT}."
        if not self._orders.applies:
            return "Would close it."
        return "Closed it." if closes.close(pull) else f"Not closing it: {_OVER_LIMIT}."

    def run(self, number: int) -> Iterator[str]:
        """Yield a line for the answer, and one for each act as it is done or left."""
        orders, repo = self._orders, self._committed.repo
        try:
            self._check_proof()
        except BaselineUnderWay as waiting:
            yield str(waiting)
            return
        case = prepare_case(self._github, self._committed, number, orders.remote)
        if orders.applies:
            self._check_account()
        if isinstance(case, str):
            yield f"Leaving {repo}#{number} alone: {case}."
            return
        answer = self._ask(case.task)
        yield _describe(answer)
        acts = automated_acts(answer, orders.automation)
        if not acts.closes and not acts.labels:
            yield f"Leaving {repo}#{number} alone: [automate] in {CONFIG_FILE} allows nothing for that answer."
            return

        count_closes = partial(DailyCloses, self._moderation, orders.max_closes, self._own_login.result())
        closes = self._github.pool.submit(count_closes) if acts.closes else None
        entries = self._github.pool.submit(self._moderation.timeline, number) if acts.closes else None
        pull, _ = read_pull(self._github, repo, number)  # People may have acted while the agent thought.
        if reason := why_not_act(case.task, pull):
            yield f"Leaving {repo}#{number} alone: {reason}."
            return
        timeline = entries.result() if entries else []
        outsiders = self._look_up_outsiders(case, pull, timeline) if closes else ()
        yield from self._label(case.task, pull, acts.labels, self._repository.result().labels)
        if closes:
            yield self._close(case, pull, timeline, set(outsiders), closes.result())

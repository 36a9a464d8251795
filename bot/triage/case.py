"""The task for an open PR, built as the benchmark will later build it."""

from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bot.clones.locate import Remote, git_directory
from bot.errors import InputError
from bot.formats.config import Config
from bot.formats.options import SnapshotOptions
from bot.formats.references import Reference
from bot.formats.snapshot import Snapshot, Task
from bot.github.parallel import Parallel
from bot.history.accounts import with_accounts
from bot.history.instant import RepositoryAt
from bot.history.rewind import first_offered, is_open_at
from bot.history.similar import OpenTitles
from bot.history.task import build_task
from bot.history.timeline import History
from bot.history.truth.conventions import MAINTAINER_ASSOCIATIONS, Conventions
from bot.snapshots.code import CodeSource, read_code
from bot.sources.surroundings import Surroundings, read_pull
from bot.storage.benchmark import read_snapshot, read_truth
from bot.storage.config import read_rules
from bot.storage.history import read_histories


class Committed(Struct):
    """What the committed benchmark knows of one repository, and how its tasks were made."""

    folder: Path
    snapshot: Snapshot
    options: SnapshotOptions | None
    rules: Config
    history: History

    @property
    def repo(self) -> str:
        return self.history.repo

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.rules, ())


class Case(Struct):
    """`maintainers` has everyone who is one by the benchmark, the rules or what was read for the task.

    `head` is the commit that the task shows or, if it shows no code, the PR's head when the task was made.
    """

    task: Task
    head: str
    maintainers: set[str]


def read_committed(folder: Path, pr: Reference) -> Committed:
    options, snapshot = read_truth(folder).options, read_snapshot(folder)
    repos = snapshot.repositories()
    named = [repo for repo in repos if pr.repo is None or repo.lower() == pr.repo.lower()]
    if len(named) != 1:
        raise InputError(
            f"The benchmark is of {', '.join(repos)}, and the agent is proven only there. "
            f"Name a PR in full, as in {repos[0]}#{pr.number}, or pass another --benchmark."
        )
    history = read_histories(folder, snapshot.snapshot_checksum)[named[0]]
    return Committed(folder, snapshot, options, read_rules(options, folder).for_repo(history.repo), history)


def _with_known_maintainers(history: History, known: History) -> History:
    """Only the whole history shows since when someone is a maintainer, so the benchmark's dates count too."""
    accounts = dict(history.accounts)
    for login, account in known.accounts.items():
        if since := account.maintainer_since:
            today = accounts.get(login, account)
            accounts[login] = replace(today, maintainer_since=min(since, today.maintainer_since or since))
    return replace(history, accounts=accounts)


def prepare_case(github: Parallel, committed: Committed, number: int, remote: Remote) -> Case | str:
    """Return the PR's case, or why there is none. A PR that a benchmark would leave out has none."""
    repo, tasks = committed.repo, committed.snapshot.tasks
    pull, author = read_pull(github, repo, number)
    at = first_offered(pull, is_by_bot=committed.conventions.is_bot(pull.author))
    if pull.closed_at or pull.merged_at:
        return "it is not open"
    if author is None:
        return "its author's account is deleted"
    if at is None or not is_open_at(pull, at):
        return "it is a draft"

    around = Surroundings(github, repo, pull, at)
    source = CodeSource(partial(git_directory, committed.folder, repo, remote=remote), is_required=True)
    reading = github.pool.submit(read_code, [pull], {number: at}, source) if any(one.change for one in tasks) else None
    pulls = around.pulls(known_until=committed.history.captured_at)
    change = None
    if reading:
        code = reading.result()
        pull.revisions, change = code.revisions[number], code.changes.get(number)
        if change is None:
            return "its code at the instant when it was first ready cannot be recovered"

    is_from_archive = bool(committed.options and committed.options.archives)  # An archive has no accounts' ages.
    accounts = {} if is_from_archive else {author.login: author}
    history = replace(committed.history, pulls=pulls, issues=around.issues(), accounts=accounts)
    history = _with_known_maintainers(with_accounts(history, Conventions(committed.rules, pulls)), committed.history)
    with closing(OpenTitles(history)) as titles:
        with_body = any(one.body is not None for one in tasks)
        task = build_task(RepositoryAt(history, at), number, titles, with_body=with_body, change=change)
    maintainers = {login for login, account in history.accounts.items() if account.maintainer_since}
    if not around.associations().isdisjoint(MAINTAINER_ASSOCIATIONS):
        maintainers.add(author.login)
    return Case(task, change.head if change else pull.head, maintainers)

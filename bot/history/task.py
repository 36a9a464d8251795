"""The task for one PR: what a maintainer could see of it at an instant. It depends on no other task."""

from typing import Final

from bot.formats.base import work_unit_id
from bot.formats.snapshot import Change, LinkedIssue, SimilarPull, Size, Task
from bot.history.instant import RepositoryAt
from bot.history.rewind import labels_at, revision_at, title_at
from bot.history.similar import OpenTitles
from bot.history.timeline import Pull, Revision

_MOST_SIMILAR: Final = 3
_MOST_ISSUES: Final = 5
_MOST_COMMITS: Final = 20
_LONGEST_TEXT: Final = 1000


def _account_age_days(repository: RepositoryAt, login: str) -> int | None:
    """An imported PR can be older than its author's account."""
    created_at = repository.account(login).created_at
    return max(0, (repository.at - created_at).days) if created_at else None


def _size(revision: Revision) -> Size:
    return Size(
        commits=len(revision.commits),
        files=len(revision.files),
        additions=sum(file.additions for file in revision.files),
        deletions=sum(file.deletions for file in revision.files),
    )


def _linked_issues(repository: RepositoryAt, pull: Pull) -> list[LinkedIssue]:
    """A body that is lost was edited later, so it reads like an empty one."""
    return [
        LinkedIssue(
            number=issue.number,
            title=issue.title,
            is_open=issue.closed_at is None,
            labels=labels_at(issue, repository.at),
            body=(issue.body or "")[:_LONGEST_TEXT],
        )
        for issue in repository.linked_issues(pull)[:_MOST_ISSUES]
    ]


def _similar_pulls(repository: RepositoryAt, pull: Pull, titles: OpenTitles) -> list[SimilarPull]:
    """Their authors are not named, as a missing name would show that the account was deleted later."""
    others = [repository.history.by_number[number] for number in titles.most_like(pull, repository.at, _MOST_SIMILAR)]
    return [SimilarPull(other.number, title_at(other, repository.at), other.author == pull.author) for other in others]


def build_task(
    repository: RepositoryAt, number: int, titles: OpenTitles, *, with_body: bool, change: Change | None
) -> Task:
    """Return the task for a PR that was open at the repository's instant. `titles` indexes the same history.

    The history needs to hold only the open PRs, the author's account and the issues that the PR's body names.
    """
    pull = repository.item(number)
    assert isinstance(pull, Pull) and pull.author is not None
    record = repository.record(pull.author)
    revision = revision_at(pull, repository.at) if change else None
    return Task(
        work_unit_id=work_unit_id(repository.history.repo, number),
        number=number,
        frozen_at=repository.at,
        title=pull.title,
        body=(pull.body or "") if with_body else None,
        author_login=pull.author,
        labels=labels_at(pull, repository.at),
        author_merged_count=record.merged,
        author_closed_count=record.closed,
        change=change,
        author_role=repository.role(pull.author),
        author_account_age_days=_account_age_days(repository, pull.author),
        base_branch=pull.base_branch,
        head_branch=pull.head_branch or None,
        size=_size(revision) if revision else None,
        commit_messages=[one.message[:_LONGEST_TEXT] for one in revision.commits[:_MOST_COMMITS]] if revision else None,
        linked_issues=_linked_issues(repository, pull) if with_body else None,
        similar_pulls=_similar_pulls(repository, pull, titles),
    )

"""How people name a PR: `123`, `#123`, `owner/repo#123` or its address."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Final, NamedTuple

from bot.errors import InputError
from bot.formats.base import repo_of, repos_of
from bot.masking import quote_start

_REFERENCE: Final = re.compile(
    r"(?:https?://[^/]+/(?P<url>[^/]+/[^/]+)/pull/|(?P<id>[^\s#/]+/[^\s#/]+)#|#)?0*(?P<number>[1-9][0-9]{0,17})"
    r"(?(url)(?:[/?#].*)?)",
    re.IGNORECASE,
)
_MOST_CHOICES_LISTED: Final = 5


class Reference(NamedTuple):
    """`repo` is None for a bare number."""

    repo: str | None
    number: int


def parse_reference(text: str) -> Reference | None:
    """Return None if the text names no PR."""
    match = _REFERENCE.fullmatch(text.strip())
    return Reference(match["url"] or match["id"], int(match["number"])) if match else None


def _refuse_ambiguous(number: int, matches: list[str]) -> None:
    if len(matches) > 1:
        choices = ", ".join(matches[:_MOST_CHOICES_LISTED])
        raise InputError(f"Several repositories have a PR {number}. Name one in full: {choices}.")


class PrIndex:
    """Turns many references into the ids of one benchmark. A PR that it lacks gets an id that matches nothing."""

    def __init__(self, work_unit_ids: Iterable[str]) -> None:
        self._ids = list(work_unit_ids)
        self.repos = sorted(repos_of(self._ids))
        self._only_prefix = f"{self.repos[0]}#" if len(self.repos) == 1 else None
        self._spellings = {repo.lower(): repo for repo in self.repos}

    @cached_property
    def _known_ids(self) -> set[str]:
        return set(self._ids)

    def id_of_number(self, number: int) -> str:
        """Raise InputError if several of the repositories have a PR of this number."""
        if self._only_prefix:
            return f"{self._only_prefix}{number}"
        matches = [f"{repo}#{number}" for repo in self.repos if f"{repo}#{number}" in self._known_ids]
        _refuse_ambiguous(number, matches)
        return matches[0] if matches else f"#{number}"

    def id_of(self, reference: Reference) -> str:
        if reference.repo is None:
            return self.id_of_number(reference.number)
        repo = self._spellings.get(reference.repo.lower(), reference.repo)
        return f"{repo}#{reference.number}"


def resolve_pr(text: str, work_unit_ids: Iterable[str]) -> str | None:
    """Return the one of these ids that the text names, or None if it names a PR that is not among them.

    Raise InputError if the text names no PR, or is a bare number that several of the repositories have.
    """
    ids = set(work_unit_ids)
    if text in ids:
        return text
    reference = parse_reference(text)
    if reference is None:
        raise InputError(f"{quote_start(text)} names no PR. Write 123, #123, owner/repo#123 or the PR's address.")
    matches = sorted(id_ for id_ in ids if id_.endswith(f"#{reference.number}"))
    if reference.repo is not None:
        matches = [id_ for id_ in matches if repo_of(id_).lower() == reference.repo.lower()]
    _refuse_ambiguous(reference.number, matches)
    return matches[0] if matches else None

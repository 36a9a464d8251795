"""The short form as exports hold it, with the repository apart from the PR's number."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Final

from bot.formats.proposals import ShortEntry, parse_action
from bot.formats.references import Reference, parse_reference
from bot.masking import quote_start

_REPO: Final = re.compile(r"(?:https?://[^/]+/)?(?P<name>(?:[\w.-]+/)?[\w.-]+?)(?:\.git)?/?")


class ExportedEntry(ShortEntry, kw_only=True):
    """A short entry, with the other keys that would change its meaning if they were ignored."""

    repo: Any = None
    repository: Any = None
    repo_full_name: Any = None
    owner: Any = None
    label: Any = None


def refuse_lone_label(entry: ExportedEntry) -> None:
    """Raise ValueError if `label` may hold the agent's label. A class, such as `merge` or 1, is taken for a truth."""
    if entry.labels is not None or not isinstance(entry.label, str | list):
        return
    if isinstance(entry.label, str):
        for read_class in (parse_action, float):
            with suppress(ValueError):
                read_class(entry.label)
                return
    raise ValueError("`label`: not read; rename it `labels` if it holds the agent's labels, or else remove it")


def _read_repo(written: object, owner: object, repos: Collection[str]) -> str:
    """Return `owner/name`. A name alone is looked up among the benchmark's `repos`, if there are any."""
    match = _REPO.fullmatch(written.strip()) if isinstance(written, str) else None
    if match is None:
        raise ValueError(f"`repo`: cannot read {quote_start(str(written))}; write it as owner/name")
    name = match["name"]
    if "/" in name:
        return name
    if owner:
        return f"{owner}/{name}"
    matches = [repo for repo in repos if repo.lower().endswith(f"/{name.lower()}")]
    if repos and len(matches) != 1:
        found = "several" if matches else "none"
        raise ValueError(f"`repo`: {quote_start(name)} names {found} of the benchmark's repositories; write owner/name")
    return matches[0] if matches else name


def read_reference(entry: ExportedEntry, repos: Collection[str]) -> Reference:
    """Return the PR that the entry names. Raise ValueError if it names none, or two repositories."""
    text = entry.pr if isinstance(entry.pr, str) else str(entry.pr).removesuffix(".0")
    reference = parse_reference(text)
    if reference is None:
        raise ValueError(f"`pr`: cannot read {quote_start(text)}; write 123, #123, owner/repo#123 or the PR's URL")
    written = entry.repo_full_name or entry.repo or entry.repository
    if not written:
        return reference
    repo = _read_repo(written, entry.owner, () if reference.repo else repos)
    if reference.repo is None:
        return Reference(repo, reference.number)
    if not f"/{reference.repo}".lower().endswith(f"/{repo}".lower()):
        raise ValueError(f"`repo`: {quote_start(repo)}, but `pr` names {quote_start(reference.repo)}; correct one")
    return reference

"""Reads `paretobot.toml` from GitHub: the base branch's settings, and `[automate]` as a change would leave it."""

from functools import cached_property
from typing import Any

import msgspec

from bot.checks.target import Target
from bot.errors import ForbiddenError, InputError
from bot.formats.config import CONFIG_FILE, Automation, Config
from bot.github.repository import Repository
from bot.scoring.automation.change import Tables
from bot.storage.config import parse_config


def _landed_table(text: str) -> Automation:
    """A broken file automates nothing, and the PR that corrects it must be able to land."""
    try:
        return parse_config(text).automate
    except InputError:
        return Automation()


def _merge(ancestor: Any, base: Any, head: Any) -> Any:
    """Merge three versions of a table, key by key. Where both sides changed a value, the head's is taken."""
    if head == ancestor:
        return base
    if all(isinstance(version, dict) for version in (ancestor, base, head)):
        return {key: _merge(ancestor[key], base[key], head[key]) for key in head}
    return head


def _read_tables(repo: Repository, target: Target, base_text: str) -> Tables:
    """`base_text` is the base branch's `paretobot.toml`. Nothing but the table is taken from the target's own.

    A head that is behind its base still has an older table, which merging it does not bring back.
    """
    base = _landed_table(base_text)
    head_text = repo.read_file(CONFIG_FILE, target.head_sha) or ""
    if head_text == base_text:
        return Tables(base, base)
    ancestor_text = repo.read_file(CONFIG_FILE, repo.merge_base(target.base_branch, target.head_sha)) or ""
    if head_text == ancestor_text:
        return Tables(base, base)
    head = parse_config(head_text, f"{CONFIG_FILE} at {target.head_sha[:7]}").automate
    merged = _merge(*map(msgspec.to_builtins, (_landed_table(ancestor_text), base, head)))
    return Tables(base, msgspec.convert(merged, Automation))


def read_branch_config(repo: Repository, branch: str) -> Config:
    return parse_config(repo.read_file(CONFIG_FILE, branch) or "", f"{CONFIG_FILE} on {branch}")


class TargetSettings:
    """`paretobot.toml` as it bears on one target. Each version of it is read once, and only if it is needed."""

    def __init__(self, repo: Repository, target: Target) -> None:
        self._repo, self._target = repo, target

    @cached_property
    def _base_text(self) -> str:
        return self._repo.read_file(CONFIG_FILE, self._target.base_branch) or ""

    @property
    def of_base(self) -> Config:
        """A PR is judged by the `scope` and `[gate]` of its base branch, so that it cannot loosen them."""
        return parse_config(self._base_text, f"{CONFIG_FILE} on {self._target.base_branch}")

    @cached_property
    def tables(self) -> Tables:
        return _read_tables(self._repo, self._target, self._base_text)

    def keeps_automation(self) -> bool:
        """A table that cannot be read may have changed."""
        try:
            return self.tables.base == self.tables.proposed
        except (InputError, ForbiddenError):
            return False

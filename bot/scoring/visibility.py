"""Which PRs are kept from the agent's author. Whatever shows PRs one by one asks here."""

from collections.abc import Iterable
from typing import Protocol


class PrRecord(Protocol):
    """What a result or a truth says of one PR."""

    work_unit_id: str
    held_out: bool


def hidden_ids(records: Iterable[PrRecord], *, reveal: bool = False) -> set[str]:
    """Return the PRs that may be counted but not shown, which with `reveal` are none.

    Any one record can hold a PR out, so that a change cannot bring one into view by editing the truth.
    """
    return set() if reveal else {record.work_unit_id for record in records if record.held_out}

"""Every label as a row of the report, and the filters that list its missed and its wrong PRs."""

from msgspec import Struct

from bot.render.outcome.labels import RankedLabel
from bot.render.outcome.view import LabelLine
from bot.render.shared.text import one_line


class LabelFilter(Struct, rename="camel"):
    """`name` is unique, and goes in the page's address. `ids` has no held-out PR."""

    name: str
    ids: list[str]
    held_out: int


class Mistakes(Struct):
    """How many PRs have one kind of mistake, and the position of their filter in the page's list of them."""

    count: int
    was: int
    position: int


class LabelRow(Struct):
    line: LabelLine
    missed: Mistakes
    wrong: Mistakes


class LabelSection(Struct):
    """The rows by repository, which is empty where there is only one. The repository with the worst fall is first."""

    by_repo: dict[str, list[LabelRow]] = {}
    filters: list[LabelFilter] = []


def label_section(ranked: list[RankedLabel], hidden: set[str]) -> LabelSection:
    section = LabelSection()

    def add_filter(name: str, ids: set[str], was: int) -> Mistakes:
        section.filters.append(LabelFilter(name, sorted(ids - hidden), len(ids & hidden)))
        return Mistakes(len(ids), was, len(section.filters) - 1)

    for label, line in ranked:
        name = f"“{one_line(label.name)}”" + (f" in {line.repo}" if line.repo else "")
        missed, wrong = ("kept but missed", "unwanted but given") if line.is_own else ("missed", "given wrongly")
        old, new = label.sides[0], label.sides[-1]
        row = LabelRow(
            line,
            add_filter(f"{missed}: {name}", label.missed, len(label.wanted - old.right)),
            add_filter(f"{wrong}: {name}", new.wrong, len(old.wrong)),
        )
        section.by_repo.setdefault(line.repo, []).append(row)
    return section

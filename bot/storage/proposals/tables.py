"""Reads the short form from CSV or TSV, as pandas and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from itertools import chain
from typing import Final, NamedTuple

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.label_text import is_written_as_list, parse_labels
from bot.formats.proposals import Proposal, parse_share, read_confidence, read_labels
from bot.label_names import distinct_labels, label_identities
from bot.masking import quote_start
from bot.storage.proposals.entries import MAX_LINE_BYTES
from bot.storage.proposals.short_form import ExportedEntry

_DELIMITERS: Final = ",;\t"
_COLUMNS: Final = ("pr", "repo", "action", "reason", "labels", "confidence", "error")
_REPO_COLUMN: Final = re.compile(r"repo(sitory)?([ _]?(full)?[ _]?name)?")
# How pandas, R and spreadsheets write a missing value, in lower case.
_ABSENT: Final = frozenset({"", "nan", "na", "<na>", "n/a", "#n/a", "null", "none"})
_NO_ERROR: Final = frozenset({"false", "0", "0.0"})
_DELIMITER_LINE: Final = re.compile(r'"?sep=([,;\t])"?[,;\t]*\s*', re.IGNORECASE)
# Three zeros are left out, as 1.000 and 1,000 may well mean a thousand.
_WHOLE_DECIMAL: Final = re.compile(r"(\d+)[.,]00?")


class CsvRow(NamedTuple):
    """`line` is where the row starts. `columns` are the header's names, in lower case."""

    line: int
    columns: list[str]
    cells: list[str]


def _lines(text: TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{text.name}:{number}: the line is over 1 MiB. Shorten its cells.")
        try:
            line.encode()
        except UnicodeEncodeError:
            raise InputError(f'{text.name}:{number}: not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in Excel)') from None
        yield line


def _delimiter_of(header: str) -> str:
    """Choose the one that sets `pr` apart, and failing that the most frequent one."""
    for delimiter in _DELIMITERS:
        if "pr" in (name.strip().strip('"').strip().lower() for name in header.split(delimiter)):
            return delimiter
    return max(_DELIMITERS, key=header.count)


def _read_header(cells: list[str], place: str) -> list[str]:
    columns = [cell.strip().lower() for cell in cells]
    if "pr" not in columns or not {"action", "error"} & set(columns):
        raise InputError(
            f"{place}: a table needs the columns `pr` and `action`, but its first row is "
            f"{quote_start(', '.join(cells), 100)}. Name the columns in the first row; "
            "`repo`, `reason`, `labels`, `confidence` and `error` are optional."
        )
    for name in _COLUMNS:
        if columns.count(name) > 1:
            raise InputError(f"{place}: there are several `{name}` columns. Rename or delete all but one.")
    return columns


def _rows(lines: Iterator[str], source: str, first_line: int) -> Iterator[CsvRow]:
    delimiter = None
    for header in lines:
        if declared := _DELIMITER_LINE.fullmatch(header):
            delimiter = declared[1]
        elif header.strip(f'{_DELIMITERS}" \r\n'):
            break
        first_line += 1
    else:
        return
    csv.field_size_limit(MAX_LINE_BYTES)
    # Without `strict`, a quote that is never closed would swallow the rest of the file.
    reader = csv.reader(
        chain([header], lines), delimiter=delimiter or _delimiter_of(header), skipinitialspace=True, strict=True
    )
    line = first_line
    try:
        columns = _read_header(next(reader), f"{source}:{line}")
        line = first_line + reader.line_num
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield CsvRow(line, columns, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{source}:{line}: the row cannot be read ({error}). Close every quoted cell, "
            'write a quote inside one as "", and keep each cell under 1 MiB.'
        ) from None


def read_rows(file: BufferedReader, first_line: int) -> Iterator[CsvRow]:
    """Stream the rows that hold anything. Raise InputError for a fault that makes the rest unreadable."""
    # Bad bytes are let through the decoder, so that `_lines` can name their line.
    with TextIOWrapper(file, "utf-8", errors="surrogateescape", newline="") as text:
        yield from _rows(_lines(text), file.name, first_line)


def _read_confidence(cell: str) -> float:
    try:
        number = parse_share(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"`confidence`: {quote_start(cell)} is not a number; write one from 0 to 1") from None
    return read_confidence(number)


def _read_amount(cell: str | None) -> float | None:
    """Read a count or a cost, which may have a dollar sign. Anything else is left out, as it decides no score."""
    try:
        return float(cell.removeprefix("$")) if cell else None
    except ValueError:
        return None


def to_entry(row: CsvRow) -> ExportedEntry:
    """Raise ValueError, which names the column, if a cell cannot be read."""
    if any(cell.strip() for cell in row.cells[len(row.columns) :]):
        raise ValueError(
            f"the row has {len(row.cells)} cells, but the header has {len(row.columns)}; "
            "put double quotes around a cell that holds the separator"
        )
    stripped = zip(row.columns, (cell.strip() for cell in row.cells), strict=False)
    cells = {column: cell for column, cell in stripped if cell.lower() not in _ABSENT}
    if "pr" not in cells:
        raise ValueError("`pr`: empty; name the PR, or delete the row")
    whole = _WHOLE_DECIMAL.fullmatch(cells["pr"])
    entry = ExportedEntry(
        pr=whole[1] if whole else cells["pr"],
        repo=next((cell for column, cell in cells.items() if _REPO_COLUMN.fullmatch(column)), None),
        owner=cells.get("owner"),
        action=cells.get("action"),
        reason=cells.get("reason"),
        label=None if "labels" in row.columns else cells.get("label"),
        tokens=_read_amount(cells.get("tokens")),
        cost=_read_amount(cells.get("cost")),
        model=cells.get("model"),
    )
    if "error" in cells and cells["error"].lower() not in _NO_ERROR:
        entry.error = cells["error"]
        return entry
    if "labels" in cells:
        entry.labels = parse_labels(cells["labels"])
    if "confidence" in cells:
        entry.confidence = _read_confidence(cells["confidence"])
    return entry


def _has_one_plain_label(row: CsvRow, proposal: Proposal) -> bool:
    return len(proposal.labels) == 1 and not is_written_as_list(row.cells[row.columns.index("labels")].strip())


class LabelRows:
    """Joins the rows of a table that has one row for each label, as pandas' `explode` and SQL's joins make it."""

    def __init__(self) -> None:
        self.last: Proposal | None = None
        self._labelled: dict[str, tuple[int, Proposal]] = {}

    def add(self, row: CsvRow, proposal: Proposal) -> Proposal | None:
        """Take the next row, and return the proposal before it if that is now complete.

        Raise ValueError if the row could as well add its label to an earlier one as replace it.
        """
        if not _has_one_plain_label(row, proposal):
            self._labelled.pop(proposal.work_unit_id, None)
        else:
            line, earlier = self._labelled.get(proposal.work_unit_id, (0, None))
            if earlier and earlier is self.last and replace(proposal, labels=earlier.labels) == earlier:
                earlier.labels = read_labels(distinct_labels(earlier.labels + proposal.labels))
                return None
            is_same_action = earlier and earlier.answer == proposal.answer
            if earlier and is_same_action and label_identities(earlier.labels) != label_identities(proposal.labels):
                raise ValueError(
                    f"`labels`: line {line} gives this PR another label, and this row may add to it or replace it; "
                    'keep one row for the PR, with all of its labels, like "bug, docs"'
                )
            self._labelled[proposal.work_unit_id] = row.line, proposal
        complete, self.last = self.last, proposal
        return complete

"""Reading and writing `result.json`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from bot.errors import InputError
from bot.formats.base import check_distinct
from bot.formats.result import Result
from bot.scoring.compare.outcome import NoBaseline
from bot.scoring.matching import check_scorable
from bot.storage.codec import decode, encode_by_line
from bot.storage.disk import read_bytes, write_files

_FIX: Final = "Make it again with `paretobot score --out`."


def refuse_partial(result: Result, source: object) -> None:
    if result.is_stopped:
        raise InputError(
            f"{source}: this run was stopped early, so it cannot be a baseline or be ranked. "
            "Have the rest asked: run `paretobot run` without --against."
        )
    if result.partial:
        raise InputError(
            f"{source}: this is a partial try, whose choice of PRs would bias a baseline or a ranking. "
            "Make a full one: run `paretobot eval` without --sample, --pr or --wrong."
        )


def decode_result(data: bytes, source: str) -> Result:
    result = decode(data, Result, source, _FIX)
    check_distinct([unit.work_unit_id for unit in result.units], source)
    if not result.partial:
        check_scorable(result, source)
    return result


def read_result(path: Path) -> Result:
    return decode_result(read_bytes(path), str(path))


def read_baseline(path: Path) -> Result | NoBaseline:
    """A damaged baseline is a verdict, `not_comparable`, rather than an error. A partial try is an error."""
    try:
        result = read_result(path)
    except InputError as error:
        return NoBaseline(str(error), is_unreadable=True)
    refuse_partial(result, path)
    return result


def encode_result(result: Result) -> Iterator[bytes]:
    return encode_by_line(result, "units")


def write_result(path: Path, result: Result) -> None:
    write_files({path: encode_result(result)})

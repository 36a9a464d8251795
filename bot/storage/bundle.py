"""An artifact's zip: `run.json`, `result.json` where the run scored, and for a baseline perhaps `standard.json`.

It may come from a fork, so it is bounded.
"""

import zlib
from collections.abc import Mapping
from io import BytesIO
from typing import Final
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from bot.errors import InputError
from bot.formats.result import Result, Standard
from bot.formats.run import RunRecord
from bot.storage.codec import decode
from bot.storage.disk import MIB, check_size
from bot.storage.results import decode_result, refuse_partial

RECORD_FILE: Final = "run.json"
RESULT_FILE: Final = "result.json"
STANDARD_FILE: Final = "standard.json"
MAX_PACKED_BYTES: Final = 64 * MIB
MAX_UNPACKED_BYTES: Final = 256 * MIB
_QUICK_COMPRESSION: Final = 3
_FIX: Final = "Run its workflow again."


def pack(files: Mapping[str, bytes]) -> bytes:
    """Zip the files, which are given by name."""
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=_QUICK_COMPRESSION) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def read_member(data: bytes, name: str, limit: int, source: str) -> bytes:
    try:
        with ZipFile(BytesIO(data)) as archive:
            info = archive.getinfo(name)
            check_size(info.file_size, limit, f"{source}, unpacked")
            if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Other methods expand without a bound.
                raise BadZipFile
            with archive.open(info) as file:
                return file.read(info.file_size)
    except InputError:  # It is a ValueError too, and already says what is wrong.
        raise
    except (BadZipFile, KeyError, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise InputError(f"{source}: not a zip file with a readable {name}. {_FIX}") from None


def unpack(data: bytes, source: str, *, is_candidate: bool = False) -> tuple[RunRecord, Result | None]:
    """Read the run's record, and its result if it scored. `source` names the artifact in errors.

    Only a candidate may have been stopped early.
    """
    record = decode(read_member(data, RECORD_FILE, MIB, source), RunRecord, source, _FIX)
    if record.status != "scored":
        return record, None
    result = decode_result(read_member(data, RESULT_FILE, MAX_UNPACKED_BYTES, source), source)
    if not (is_candidate and result.is_stopped):
        refuse_partial(result, source)
    return record, result


def unpack_standard(data: bytes, source: str) -> Standard | None:
    """Read the standard from a baseline that `unpack` has read. Without one, its result is its own standard."""
    with ZipFile(BytesIO(data)) as archive:
        if STANDARD_FILE not in archive.namelist():
            return None
    return decode(read_member(data, STANDARD_FILE, MAX_UNPACKED_BYTES, source), Standard, source, _FIX)

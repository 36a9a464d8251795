"""The benchmark folder: `snapshot.json`, `truth.json`, the stored history and one file for each PR's diff."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Final

import msgspec

from bot.errors import InputError
from bot.formats.snapshot import Snapshot, Task, checksum_of
from bot.formats.truth import Settled, Truth, Unresolved
from bot.history.timeline import History
from bot.storage.codec import decode, encode_by_line
from bot.storage.disk import read_bytes
from bot.storage.history import HISTORY_FILE, PART_NAME, PARTS_FOLDER, encode_histories
from bot.storage.overwrite import check_output, not_ours
from bot.storage.spare import replace_together, whole

SNAPSHOT_FILE: Final = "snapshot.json"
TRUTH_FILE: Final = "truth.json"
_ATTRIBUTES_FILE: Final = "diffs/.gitattributes"
_FIX: Final = "Restore it, or make it again with `paretobot snapshot`."
# Keeps line ends as they are on every platform, and folds the diffs in a review.
_DIFF_ATTRIBUTES: Final = b"*.diff -text linguist-generated\n"
# Keeps the history out of a review's diff.
_HISTORY_ATTRIBUTES: Final = {
    Path(".gitattributes"): b"/history.jsonl -diff linguist-generated\n",
    Path(PARTS_FOLDER, ".gitattributes"): b"*.jsonl -diff linguist-generated\n",
}
_DIFF_NAME: Final = r"([\w.-]+\+[\w.-]+\+)?\d+\.diff"
_OWN_FILES: Final = (
    rf"snapshot\.json|truth\.json|history\.jsonl|diffs/{_DIFF_NAME}|{PARTS_FOLDER}/{PART_NAME}"
    rf"|(diffs/|{PARTS_FOLDER}/)?\.gitattributes"
)


def benchmark_files(benchmark: Path) -> list[Path]:
    """The paths that make up a benchmark, which is a folder or a bare truth file."""
    if not benchmark.is_dir():
        return [benchmark]
    names = (SNAPSHOT_FILE, TRUTH_FILE, HISTORY_FILE, PARTS_FOLDER, "diffs")
    return [folder / name for folder in dict.fromkeys([benchmark, whole(benchmark)]) for name in names]


def is_benchmark_file(path_inside_folder: str) -> bool:
    """Whether `paretobot snapshot` writes this path, given relative to the benchmark folder with forward slashes."""
    return re.fullmatch(_OWN_FILES, path_inside_folder) is not None


def read_truth(benchmark: Path) -> Truth:
    """Read the truth of a folder, or a bare truth file."""
    path = whole(benchmark) / TRUTH_FILE if benchmark.is_dir() else benchmark
    if not path.exists():
        raise InputError(f"{path}: no benchmark here. Make one with `paretobot snapshot OWNER/REPO`, and commit it.")
    truth = decode(read_bytes(path), Truth, path, _FIX)
    if not any(isinstance(outcome, Settled) for outcome in truth.truths):
        raise InputError(f"{path}: the benchmark is empty: it has no settled PR. Take a snapshot of a longer history.")
    return truth


def read_snapshot(folder: Path) -> Snapshot:
    """Read the tasks without their diffs, and refuse a file that does not match its checksum."""
    path = whole(folder) / SNAPSHOT_FILE
    if not path.exists():
        raise InputError(f"{folder}: no {SNAPSHOT_FILE} here. Pass the folder that `paretobot snapshot` wrote.")
    data = read_bytes(path)
    snapshot = decode(data, Snapshot, path, _FIX)
    if _checksum_of_file(data, path) != snapshot.snapshot_checksum:
        raise InputError(f"{path}: its content does not match `snapshotChecksum`, so it was edited. {_FIX}")
    return snapshot


def _checksum_of_file(data: bytes, path: Path) -> str:
    """Unlike the parsed `Snapshot`, the file's own JSON includes the keys that a later release has added."""
    raw_fields = decode(data, dict[str, msgspec.Raw], path, _FIX)
    raw_tasks = msgspec.json.decode(raw_fields.pop("tasks"), type=list[msgspec.Raw])
    document = {key: decode(bytes(raw), object, path, _FIX) for key, raw in raw_fields.items()}
    return checksum_of(document, (decode(bytes(raw), object, path, _FIX) for raw in raw_tasks))


def _diff_path(folder: Path, snapshot: Snapshot, task: Task) -> Path:
    """Among several repositories, the diff of `acme/widgets#12` is `acme+widgets+12.diff`. No name holds a plus."""
    is_among_several = len(snapshot.repositories()) > 1
    stem = re.sub(r"[^\w.-]", "+", task.work_unit_id) if is_among_several else task.number
    return folder / "diffs" / f"{stem}.diff"


def attach_diffs(snapshot: Snapshot, folder: Path) -> None:
    """Fill in each task's diff from its file, and refuse one that does not match its checksum."""
    for task in snapshot.tasks:
        if task.change is not None:
            path = _diff_path(whole(folder), snapshot, task)
            data = read_bytes(path)
            if sha256(data).hexdigest() != task.change.diff_checksum:
                raise InputError(f"{path}: its content does not match the snapshot, so it was edited. {_FIX}")
            task.change.diff = data.decode()


def _owns_diffs(folder: Path) -> bool:
    """A `diffs` folder without paretobot's line in its `.gitattributes` is the user's own."""
    attributes = folder / _ATTRIBUTES_FILE
    return attributes.is_file() and _DIFF_ATTRIBUTES.strip() in read_bytes(attributes)


def _numbered_diffs(folder: Path) -> list[Path]:
    return [path for path in folder.glob("diffs/*.diff") if re.fullmatch(_DIFF_NAME, path.name)]


def _history_parts(folder: Path) -> list[Path]:
    """Return the files in the benchmark's folder that are named like parts of a history."""
    return [path for path in folder.glob(f"{PARTS_FOLDER}/*.jsonl") if re.fullmatch(PART_NAME, path.name)]


def check_benchmark_output(folder: Path, *, with_diffs: bool) -> None:
    """Refuse a folder in which a new benchmark would replace anything but an earlier benchmark."""
    check_output(folder / SNAPSHOT_FILE, "snapshot")
    check_output(folder / TRUTH_FILE, "truth")
    for path in (folder / HISTORY_FILE, *_history_parts(folder)):
        check_output(path, "history")
    if with_diffs and not _owns_diffs(folder):
        check_output(folder / _ATTRIBUTES_FILE, None)
        users_diffs = _numbered_diffs(folder)
        if users_diffs:
            raise not_ours(users_diffs[0])


def _remove_stale(folder: Path, written: list[Path]) -> None:
    diffs = _numbered_diffs(folder) if _owns_diffs(folder) else []
    for path in {folder / HISTORY_FILE, *_history_parts(folder), *diffs} - {folder / name for name in written}:
        path.unlink(missing_ok=True)


def _check_settled(snapshot: Snapshot, truth: Truth) -> None:
    """A benchmark that cannot be scored must not replace one that can. With --at, the tasks alone are of use."""
    whys = Counter(entry.why for entry in truth.truths if isinstance(entry, Unresolved))
    if whys.total() == len(truth.truths) and truth.options and not truth.options.at:
        counts = "; ".join(f"{count:,}: {why}" for why, count in whys.most_common())
        raise InputError(
            f"There are no settled PRs in {', '.join(snapshot.repositories())} to make a benchmark from ({counts}). "
            "Try another --horizon-days, --since or --until, or a repository with more history."
        )


def write_benchmark(
    folder: Path, snapshot: Snapshot, truth: Truth, diffs: Mapping[str, str], histories: Sequence[History] = ()
) -> None:
    """Write the folder, and remove what an earlier snapshot left in it. `diffs` is keyed by work unit id."""
    _check_settled(snapshot, truth)
    check_benchmark_output(folder, with_diffs=bool(diffs))
    files: dict[Path, Iterable[bytes]] = {}
    if diffs and not _owns_diffs(folder):
        files[Path(_ATTRIBUTES_FILE)] = [_DIFF_ATTRIBUTES]
    for task in snapshot.tasks:
        if task.work_unit_id in diffs:
            files[_diff_path(Path(), snapshot, task)] = [diffs[task.work_unit_id].encode()]
    if histories:
        files |= encode_histories(histories, snapshot.snapshot_checksum)
        files |= {path: [line] for path, line in _HISTORY_ATTRIBUTES.items() if not (folder / path).exists()}
    files[Path(SNAPSHOT_FILE)] = encode_by_line(snapshot, "tasks")
    files[Path(TRUTH_FILE)] = encode_by_line(truth, "truths")
    replace_together(folder, files, _remove_stale)

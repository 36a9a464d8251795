import shutil
from itertools import count
from pathlib import Path

import pytest
from support.outside import ROOT

from bot.errors import InputError
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import benchmark_files, is_benchmark_file, read_snapshot, read_truth, write_benchmark
from bot.storage.history import HISTORY_FILE, PARTS_FOLDER, read_histories


def read(folder):
    return list(read_histories(folder, read_truth(folder).snapshot_ref).values())


def parts(folder):
    return sorted(folder.glob(f"{PARTS_FOLDER}/*.jsonl"))


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def test_a_history_is_read_as_it_was_written(synthetic):
    assert read(synthetic) == freeze(synthetic_history(64), Criteria(), Config()).histories


def test_a_history_that_windows_saved_is_the_same(synthetic):
    clean = read(synthetic)
    for path in (synthetic / HISTORY_FILE, *parts(synthetic)):
        edit(path, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n")
    assert read(synthetic) == clean


@pytest.mark.parametrize("name", [HISTORY_FILE, f"{PARTS_FOLDER}/*+0-1.jsonl"])
def test_a_history_that_was_cut_short_is_refused(synthetic, name):
    edit(next(synthetic.glob(name)), lambda data: b"".join(data.splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="incomplete"):
        read(synthetic)


def test_another_snapshots_history_is_refused(synthetic):
    with pytest.raises(InputError, match="another snapshot"):
        read_histories(synthetic, "0" * 64)


def test_a_benchmark_without_a_history_says_how_to_get_one(synthetic):
    (synthetic / HISTORY_FILE).unlink()
    with pytest.raises(InputError, match="paretobot snapshot"):
        read(synthetic)


def write(folder, size, *, with_history=True):
    made = freeze(synthetic_history(size), Criteria(), Config())
    write_benchmark(folder, made.snapshot, made.truth, {}, made.histories if with_history else ())
    return made.snapshot.snapshot_checksum


def test_an_old_history_is_not_left_beside_a_new_snapshot(synthetic):
    write(synthetic, 10, with_history=False)
    assert not (synthetic / HISTORY_FILE).exists()
    assert parts(synthetic) == []


def test_a_missing_part_is_named(synthetic):
    parts(synthetic)[0].unlink()
    with pytest.raises(InputError, match=r"0-1\.jsonl: this part of the history is missing"):
        read(synthetic)


def test_a_large_part_is_split(synthetic, monkeypatch):
    before = read(synthetic)
    monkeypatch.setattr("bot.storage.history._MAX_PART_BYTES", 5000)
    write(synthetic, 64)
    assert max(path.stat().st_size for path in parts(synthetic)) < 5100
    assert read(synthetic) == before


def test_a_refresh_leaves_no_stale_part(synthetic, monkeypatch):
    before = parts(synthetic)
    with monkeypatch.context() as patch:
        patch.setattr("bot.storage.history._NUMBERS_PER_PART", 10)
        write(synthetic, 64)
    assert len(parts(synthetic)) > len(before)
    write(synthetic, 64)
    assert parts(synthetic) == before


def test_a_refresh_replaces_a_history_of_version_3():
    folder = shutil.copytree(ROOT / "tests/formats/3", Path("old"))
    write(folder, 64)
    assert read(folder) == freeze(synthetic_history(64), Criteria(), Config()).histories


def test_every_file_that_is_written_is_known_as_the_benchmarks(synthetic):
    written = [path for path in synthetic.rglob("*") if path.is_file()]
    assert all(is_benchmark_file(path.relative_to(synthetic).as_posix()) for path in written)
    assert {path.parent for path in parts(synthetic)} < set(benchmark_files(synthetic))


@pytest.mark.parametrize("name", [HISTORY_FILE, f"{PARTS_FOLDER}/*+0-1.jsonl"])
def test_a_users_file_of_that_name_is_not_replaced(synthetic, name):
    edit(next(synthetic.glob(name)), lambda data: b'{"role": "user"}')
    with pytest.raises(InputError, match="already there"):
        write(synthetic, 10)


@pytest.fixture
def killed(monkeypatch):
    """The folder as a kill after each rename would leave it, with the old and the new checksum."""
    folder, copies, numbers = Path("made"), [], count()
    old = write(folder, 10)

    def copying(rename):
        def rename_and_copy(source, target):
            rename(source, target)
            copies.append(shutil.copytree(folder, Path(f"killed-{next(numbers)}")))

        return rename_and_copy

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        new = write(folder, 20)
    return copies, {old, new}


def test_a_kill_at_any_rename_leaves_the_old_benchmark_or_the_new_one(killed):
    copies, checksums = killed
    assert {read_truth(copy).snapshot_ref for copy in copies} == checksums
    for copy in copies:
        assert read_snapshot(copy).snapshot_checksum == read_truth(copy).snapshot_ref
        assert read(copy)


def test_the_next_snapshot_removes_what_a_kill_left(killed):
    for copy in killed[0]:
        assert write(copy, 15) == read_truth(copy).snapshot_ref
        names = {path.name for path in copy.iterdir()}
        assert names == {".gitattributes", HISTORY_FILE, PARTS_FOLDER, "snapshot.json", "truth.json"}


def test_a_history_of_a_later_version_asks_for_an_upgrade(synthetic):
    edit(synthetic / HISTORY_FILE, lambda data: data.replace(b'"schemaVersion":4', b'"schemaVersion":99'))
    with pytest.raises(InputError, match="upgrade paretobot"):
        read(synthetic)

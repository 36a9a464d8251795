import shutil
from itertools import count
from pathlib import Path

import pytest

from bot.errors import InputError
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_snapshot, read_truth, write_benchmark
from bot.storage.history import HISTORY_FILE, read_histories


def read(folder):
    return list(read_histories(folder, read_truth(folder).snapshot_ref).values())


def edit(folder, change):
    (folder / HISTORY_FILE).write_bytes(change((folder / HISTORY_FILE).read_bytes()))


def test_a_history_is_read_as_it_was_written(synthetic):
    assert read(synthetic) == freeze(synthetic_history(64), Criteria(), Config()).histories


def test_a_history_that_windows_saved_is_the_same(synthetic):
    clean = read(synthetic)
    edit(synthetic, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n")
    assert read(synthetic) == clean


def test_a_history_that_was_cut_short_is_refused(synthetic):
    edit(synthetic, lambda data: b"".join(data.splitlines(keepends=True)[:-1]))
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


def test_a_users_file_of_that_name_is_not_replaced(synthetic):
    edit(synthetic, lambda data: b'{"role": "user"}')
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
        assert {path.name for path in copy.iterdir()} == {".gitattributes", HISTORY_FILE, "snapshot.json", "truth.json"}

import pytest

from bot.errors import InputError
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_truth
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

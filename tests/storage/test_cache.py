from pathlib import Path

import diskcache
import pytest

from bot.errors import InputError
from bot.storage.cache import open_cache

FOLDER = Path("cache")


@pytest.fixture
def cache(isolated):
    with open_cache(FOLDER) as opened:
        yield opened


def test_a_value_is_there_when_the_cache_is_opened_again():
    with open_cache(FOLDER) as cache:
        cache.put({"key": [1, 2]})
    with open_cache(FOLDER) as cache:
        assert cache.get("key", list[int]) == [1, 2]


def test_a_missing_key_gives_none(cache):
    assert cache.get("key", int) is None


def test_putting_none_deletes_the_entry(cache):
    cache.put({"key": 1})
    cache.put({"key": None})
    assert cache.get("key", int) is None


def test_an_expired_entry_is_gone(cache):
    cache.put({"key": 1}, expire_seconds=-1)
    assert cache.get("key", int) is None


def test_a_scan_gives_only_the_values_under_the_prefix(cache):
    cache.put({"a/1": 1, "a/2": 2, "b/1": 3})
    assert sorted(cache.scan("a/", int)) == [1, 2]


def test_a_put_that_fails_writes_nothing(cache):
    with pytest.raises(TypeError):
        cache.put({"good": 1, "bad": object()})
    assert cache.get("good", int) is None


def test_only_the_owner_can_read_the_folder(cache):
    assert FOLDER.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("key", "value"), [("key", {"pickled": "value"}), (("pickled", "key"), b"1")])
def test_a_pickle_is_never_loaded(key, value):
    with diskcache.Cache(str(FOLDER)) as foreign:
        foreign.set(key, value)
    with pytest.raises(InputError, match="that paretobot did not write"), open_cache(FOLDER) as cache:
        cache.scan("", int)


def test_a_damaged_database_is_reported_with_the_fix():
    FOLDER.mkdir()
    (FOLDER / "cache.db").write_text("not a database " * 100)
    with pytest.raises(InputError, match="Delete it"), open_cache(FOLDER):
        pass

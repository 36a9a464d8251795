import os
import tarfile
import time
from functools import cache

import pytest
from click.testing import CliRunner
from hypothesis import settings
from support.github import FakeGitHub
from support.openapi import check_exchange
from support.outside import ROOT, TOOLS, shared
from support.serving import mounted, served
from support.workflows import Runner

from bot.cli import main
from bot.formats.config import Config
from bot.history.select import Criteria
from bot.snapshots.freeze import freeze
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import write_benchmark

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("PARETOBOT_TEST_ALL"):
        pytest.skip("slow; .ci/run runs it, and so does PARETOBOT_TEST_ALL=1")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's tokens or caches, or the CI run that it is part of."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_", "ACTIONS_", "INPUT_", "OPENAI_", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")  # Git cannot see the mocks that stand in for github.com.
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def cli():
    def invoke(*arguments, code=0, **options):
        outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert outcome.exit_code == code, outcome.output
        return outcome

    return invoke


@pytest.fixture
def sleeps(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", lambda seconds: taken.append(seconds) if seconds else None)
    return taken


def _check_against_openapi(fake):
    if (TOOLS / "node_modules/@octokit/openapi").exists():
        for exchange in set(fake.exchanges):
            check_exchange(*exchange)


@pytest.fixture
def github(sleeps):
    with mounted(FakeGitHub()) as fake:
        yield fake
    _check_against_openapi(fake)


@pytest.fixture
def loopback():
    with served(FakeGitHub()) as fake:
        yield fake


@pytest.fixture
def runner(github, tmp_path):
    return Runner(github, tmp_path)


@cache
def _synthetic_benchmark():
    return freeze(synthetic_history(64), Criteria(), Config())


@pytest.fixture
def synthetic(tmp_path):
    """A benchmark folder of about 60 synthetic tasks."""
    made = _synthetic_benchmark()
    write_benchmark(tmp_path / "benchmark", made.snapshot, made.truth, made.diffs, made.histories)
    return tmp_path / "benchmark"


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    @cache
    def unpack(name):
        folder = tmp_path_factory.mktemp("history")
        with tarfile.open(shared(f"history/{name}.tar.xz")) as file:
            file.extractall(folder, filter="data")
        return folder / name

    return unpack


@pytest.fixture
def golden():
    """Holds a committed file equal to what the code generates. `UPDATE_GOLDEN=1 pytest` rewrites them."""

    def check(name, text):
        path = ROOT / name
        if os.environ.get("UPDATE_GOLDEN"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        assert path.read_text() == text

    return check

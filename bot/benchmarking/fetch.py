"""A live repository in, a benchmark out: the same rules as for an archive, fed from GitHub."""

from pathlib import Path
from typing import Final
from urllib.parse import quote, urlsplit

from msgspec import Struct

from bot.benchmarking.freeze import NO_CHANGE, Benchmark, freeze
from bot.formats.config import Config
from bot.formats.snapshot import Change
from bot.github.changes import fetch_change
from bot.github.client import Client
from bot.history.conventions import Conventions
from bot.history.rewind import tip_after
from bot.history.select import Frozen, Scope, Veto, select
from bot.history.timeline import History, Pull
from bot.render.progress import OnProgress
from bot.sources.live import LiveHistory
from bot.storage.cache import Cache, open_cache

# The number changes whenever cached PRs change shape.
_CACHE_FOLDER: Final = "history-2"


class FetchOptions(Struct, kw_only=True):
    cache_dir: Path
    max_history: int | None = None
    diffs: bool = False
    todays_bodies: bool = False


class _Changes:
    """Finds each task's code as it stood, asking GitHub at most once for it."""

    def __init__(self, client: Client, repo: str, cache: Cache, expected: int, on_progress: OnProgress) -> None:
        self._client = client
        self._repo = repo
        self._cache = cache
        self._expected = expected
        self._on_progress = on_progress
        self._seen: set[int] = set()

    def find(self, item: Frozen) -> Change | None:
        self._seen.add(item.pull.number)
        self._on_progress("Reading diffs", len(self._seen), max(self._expected, len(self._seen)))
        tip = tip_after(item.pull, item.at)
        if tip is None:
            return None
        key = f"change/{item.pull.base}/{tip}/{item.at.isoformat()}"
        cached = self._cache.get(key, list[Change])  # An empty list records that GitHub no longer has the code.
        if cached is not None:
            return cached[0] if cached else None
        change = fetch_change(self._client, self._repo, item.pull.base, tip, item.at)
        self._cache.put({key: [change] if change else []})
        return change


def _need_details(history: History, asked: list[Frozen]) -> list[Pull]:
    """Return the would-be tasks, and the later PRs that may have reverted them."""
    oldest = min((item.at for item in asked), default=history.captured_at)
    later = [pull for pull in history.pulls if pull.merged_at and pull.merged_at > oldest]
    return [item.pull for item in asked] + later


def _fetch_all_details(live: LiveHistory, scope: Scope, config: Config, veto: Veto | None = None) -> int:
    """Fetch the details that the tasks depend on, and return the number of tasks.

    This takes several rounds when a PR drops out and an older one takes its place.
    """
    while True:
        history = live.history()
        asked = select(history, scope, Conventions(config, history.pulls), veto).asked
        if not live.fetch_details(_need_details(history, asked)):
            return len(asked)


def fetch_benchmark(
    client: Client, repo: str, scope: Scope, config: Config, options: FetchOptions, on_progress: OnProgress
) -> Benchmark:
    """Read from GitHub whatever the cache lacks, and freeze the history."""
    name = quote(f"{urlsplit(client.graphql_url).netloc}/{repo}".lower(), safe="")
    with open_cache(options.cache_dir / _CACHE_FOLDER / name) as cache:
        live = LiveHistory(client, repo, cache, options.max_history, on_progress)
        live.sync()
        task_count = _fetch_all_details(live, scope, config)
        if not options.diffs:
            return freeze(live.history(), scope, config, todays_bodies=options.todays_bodies)

        changes = _Changes(client, repo, cache, task_count, on_progress)

        def lacks_change(item: Frozen) -> str | None:
            # Finding the code takes the PR's force-pushes, so a PR without details is judged in the next round.
            return NO_CHANGE if live.has_details(item.pull) and changes.find(item) is None else None

        _fetch_all_details(live, scope, config, lacks_change)
        return freeze(live.history(), scope, config, todays_bodies=options.todays_bodies, find_change=changes.find)

"""A live repository in, a benchmark out: the same rules as for an archive, fed from GitHub."""

from itertools import count
from pathlib import Path
from urllib.parse import quote, urlsplit

from msgspec import Struct

from bot.benchmarking.freeze import Benchmark, freeze
from bot.formats.config import Config
from bot.formats.snapshot import Change
from bot.github.changes import fetch_change
from bot.github.client import Client
from bot.history.conventions import Conventions
from bot.history.rewind import tip_after
from bot.history.select import Frozen, Scope, select
from bot.history.timeline import History, Pull
from bot.render.progress import OnProgress
from bot.sources.live import LiveHistory
from bot.storage.store import open_store


class FetchOptions(Struct, kw_only=True):
    cache_dir: Path
    max_history: int | None = None
    diffs: bool = False
    todays_bodies: bool = False


def _need_details(history: History, scope: Scope, config: Config) -> list[Pull]:
    """The would-be tasks, and the later PRs that may have reverted them."""
    asked = select(history, scope, Conventions(config, history.pulls)).asked
    oldest = min((item.at for item in asked), default=history.captured_at)
    later = [pull for pull in history.pulls if pull.merged_at and pull.merged_at > oldest]
    return [*(item.pull for item in asked), *later]


def fetch_benchmark(
    client: Client, repo: str, scope: Scope, config: Config, options: FetchOptions, on_progress: OnProgress
) -> Benchmark:
    name = quote(f"{urlsplit(client.graphql_url).netloc}/{repo}".lower(), safe="")
    with open_store(options.cache_dir / "history-1" / f"{name}.sqlite") as store:
        live = LiveHistory(client, repo, store, on_progress)
        live.sync(options.max_history)
        while live.fetch_details(wanted := _need_details(live.history(options.max_history), scope, config)):
            pass  # A PR that has vanished makes room for an older one.
        history, done = live.history(options.max_history), count(1)

        def find_change(item: Frozen) -> Change | None:
            on_progress("Reading diffs", next(done), len(wanted))
            live.fetch_details([item.pull])
            if (tip := tip_after(item.pull, item.at)) is None:
                return None
            key = f"change/{item.pull.base}/{tip}/{item.at.isoformat()}"
            if (found := store.get(key, list[Change])) is None:
                change = fetch_change(client, history.repo, item.pull.base, tip, item.at)
                store.put({key: (found := [change] if change else [])})
            return found[0] if found else None

        finder = find_change if options.diffs else None
        return freeze(history, scope, config, todays_bodies=options.todays_bodies, find_change=finder)

"""Times what the sandbox adds to a script of three `gh` calls: `python benchmarks/sandbox.py`.

Both sides get canned replies over TLS from the same proxy, and they take turns. Run it in a network namespace that has
only loopback: `unshare --map-root-user --net sh -c 'ip link set lo up; python benchmarks/sandbox.py'`.
"""

import asyncio
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bot.formats.config import Config
from bot.history.timeline import History
from bot.replay import site
from bot.replay.messages import Response
from bot.replay.sandbox.sandbox import Sandbox, SandboxOptions
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed, Session

SCRIPT = "gh api user && gh api user && gh api user"
ROUNDS = 30


async def seconds(sandbox, folder):
    now = datetime.now(UTC)
    history = History("acme/widgets", now, [])
    session = Session(Replayed(history, Config(), SearchIndex(history)), 1, now, now)
    start = time.perf_counter()
    async with sandbox.enclose(session, folder) as enclosure:
        env = enclosure.variables | {"GH_CONFIG_DIR": str(folder)}
        command = [*enclosure.prefix, "sh", "-c", SCRIPT]
        await asyncio.to_thread(subprocess.run, command, env=env, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start


async def main(folder):
    site.respond = lambda session, request: Response.json({})
    sandboxes = [Sandbox(SandboxOptions(no_sandbox=no_sandbox)) for no_sandbox in (True, False)]
    for sandbox in sandboxes:
        await sandbox.open()
    rounds = [[await seconds(sandbox, folder) for sandbox in sandboxes] for _ in range(ROUNDS)]
    for sandbox in sandboxes:
        await sandbox.close()
    bare, enclosed = map(median, zip(*rounds, strict=True))
    print(f"{bare * 1000:.0f} ms without the sandbox and {enclosed * 1000:.0f} ms in it: {enclosed / bare:.2f} times")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))

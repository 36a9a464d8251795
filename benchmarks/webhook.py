"""Acknowledgement times with GitHub stalled: `python benchmarks/webhook.py [PROBOT]`.

PROBOT is the path of npm's `probot` program, which is run with an empty handler. Deliveries leave on a fixed
schedule, and each is timed from when it was due, so a server that falls behind cannot slow the load down.
"""

import asyncio
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from common import header, row
from support.github import APP_ID, FakeGitHub
from support.server import SECRET, Bot, headers, payload, private_key
from support.serving import free_port, served, wait_for

SECONDS = 30
RATES = (200, 300, 400, 500, 600, 800, 1000, 1500, 2000, 3000, 4000, 6000, 8000)


def delivery(number):
    run = {"id": number, "event": "pull_request", "head_sha": "a" * 40, "head_branch": "topic"}
    body = payload(
        "completed", workflow_run=run, padding={str(n): "x" * 60 for n in range(200)}
    )  # 15 kB, as real ones.
    fields = headers("workflow_run", body) | {
        "Host": "bot",
        "Content-Type": "application/json",
        "Content-Length": len(body),
    }
    return (
        "".join(["POST /webhook HTTP/1.1\r\n", *(f"{k}: {v}\r\n" for k, v in fields.items()), "\r\n"]).encode() + body
    )


async def load(port, rate):
    """The acknowledgement times, in order. It gives up on a server that is two seconds behind."""
    messages, turns, times = [delivery(number) for number in range(2000)], iter(range(rate * SECONDS)), []
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(64)]
    start = time.perf_counter()

    async def send(reader, writer):
        for turn in turns:
            due = start + turn / rate
            await asyncio.sleep(due - time.perf_counter())
            writer.write(messages[turn % len(messages)])
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert head.startswith(b"http/1.1 20"), head
            if b"content-length: " in head:
                await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            else:
                await reader.readuntil(b"0\r\n\r\n")
            times.append(time.perf_counter() - due)
            if times[-1] > 2:
                break
        writer.close()

    await asyncio.gather(*(send(*connection) for connection in connections))
    return sorted(times)


@contextmanager
def paretobot(folder, stored):
    with served(FakeGitHub()) as github:
        github.interceptors.append(lambda request: time.sleep(3 * SECONDS))
        with Bot(github.origin, f"sqlite:///{folder}/bot.sqlite", folder / "log") as bot:
            yield bot.port
    with closing(sqlite3.connect(folder / "bot.sqlite")) as database:
        stored += database.execute("SELECT count(*) FROM workflow_status").fetchone()


@contextmanager
def probot(folder, stored):
    (folder / "app.mjs").write_text('export default (app) => { app.on("workflow_run", async () => {}); };')
    port = free_port()
    env = {"APP_ID": str(APP_ID), "PRIVATE_KEY": private_key(), "WEBHOOK_SECRET": SECRET, "WEBHOOK_PATH": "/webhook"}
    env |= {"HOST": "127.0.0.1", "PORT": str(port), "LOG_LEVEL": "warn", "NODE_ENV": "production"}
    with subprocess.Popen([sys.argv[1], "run", "./app.mjs"], cwd=folder, env=os.environ | env) as process:
        try:
            wait_for(lambda: requests.get(f"http://127.0.0.1:{port}/ping", timeout=5).ok)
            yield port
        finally:
            process.kill()
    stored.append(0)


if __name__ == "__main__":
    header("Server", "Deliveries a second", "Acknowledged", "Stored", "p50, ms", "p99, ms")
    for server in (paretobot, probot)[: len(sys.argv)]:
        for rate in RATES if server is paretobot else RATES[6:]:
            stored = []
            with TemporaryDirectory() as name, server(Path(name), stored) as port:
                times = asyncio.run(load(port, rate))
            median, slow = (times[int(len(times) * share)] * 1000 for share in (0.5, 0.99))
            row(server.__name__, f"{rate:,}", f"{len(times):,}", f"{stored[0]:,}", f"{median:.1f}", f"{slow:.1f}")
            if slow >= 100:
                break

"""Acknowledgement times with GitHub stalled: `python benchmarks/webhook.py [PROBOT]`.

PROBOT is the path of npm's `probot` program, which is run with an empty handler. Deliveries leave on a fixed
schedule, and each is timed from when it was due, so a server that falls behind cannot slow the load down.
"""

import asyncio
import os
import re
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
PROBOT_RATES = [rate for rate in RATES if rate >= 1000]
MAX_P99_MS = 100


def delivery(number):
    """The bytes of one signed HTTP request."""
    run = {"id": number, "event": "pull_request", "head_sha": "a" * 40, "head_branch": "topic"}
    padding = {str(key): "x" * 60 for key in range(200)}  # This makes it 15 kB, like a real one.
    body = payload("completed", workflow_run=run, padding=padding)
    fields = headers("workflow_run", body) | {
        "Host": "bot",
        "Content-Type": "application/json",
        "Content-Length": len(body),
    }
    lines = ["POST /webhook HTTP/1.1"] + [f"{name}: {value}" for name, value in fields.items()]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


async def read_acknowledgement(reader):
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    assert head.startswith(b"http/1.1 20"), head
    length = re.search(rb"content-length: (\d+)", head)
    if length:
        await reader.readexactly(int(length[1]))
    else:
        await reader.readuntil(b"0\r\n\r\n")  # The end of a chunked body.


async def load(port, rate):
    """The acknowledgement times, in order. It gives up on a server that is two seconds behind."""
    messages = [delivery(number) for number in range(2000)]
    turns = iter(range(rate * SECONDS))  # The connections share it, so each turn is taken once.
    times = []
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(64)]
    start = time.perf_counter()

    async def send(reader, writer):
        for turn in turns:
            due = start + turn / rate
            await asyncio.sleep(due - time.perf_counter())
            writer.write(messages[turn % len(messages)])
            await read_acknowledgement(reader)
            times.append(time.perf_counter() - due)
            if times[-1] > 2:
                break
        writer.close()

    await asyncio.gather(*(send(*connection) for connection in connections))
    return sorted(times)


@contextmanager
def paretobot(folder):
    with served(FakeGitHub()) as github:
        github.interceptors.append(lambda request: time.sleep(3 * SECONDS))
        with Bot(github.origin, f"sqlite:///{folder}/bot.sqlite", folder / "log") as bot:
            yield bot.port


def count_stored(folder):
    """The jobs in the bot's database. Probot has none."""
    if not (folder / "bot.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "bot.sqlite")) as database:
        return database.execute("SELECT count(*) FROM workflow_status").fetchone()[0]


@contextmanager
def probot(folder):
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


def ramp_up(server, rates):
    """Prints a row for each rate, up to the first that the server cannot keep up with."""
    for rate in rates:
        with TemporaryDirectory() as name:
            with server(Path(name)) as port:
                times = asyncio.run(load(port, rate))
            stored = count_stored(Path(name))
        p50_ms = times[len(times) // 2] * 1000
        p99_ms = times[int(len(times) * 0.99)] * 1000
        row(server.__name__, f"{rate:,}", f"{len(times):,}", f"{stored:,}", f"{p50_ms:.1f}", f"{p99_ms:.1f}")
        if p99_ms >= MAX_P99_MS:
            break


if __name__ == "__main__":
    header("Server", "Deliveries a second", "Acknowledged", "Stored", "p50, ms", "p99, ms")
    ramp_up(paretobot, RATES)
    if len(sys.argv) > 1:
        ramp_up(probot, PROBOT_RATES)

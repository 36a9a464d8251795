"""A script of three `gh` calls under replay, against the same script on a server of canned replies.

The canned server has no TLS, sandbox or checkout: gh reaches it on a Unix socket, in a namespace without a network.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

from common import PARETOBOT, best, header, measure, row

from bot.formats.config import Config
from bot.replay import site
from bot.replay.messages import Request
from bot.replay.search.index import SearchIndex
from bot.replay.session import Replayed, Session
from bot.storage.benchmark import read_snapshot
from bot.storage.history import read_histories

SCRIPT = """#!/bin/sh -e
gh pr view "$1" --json title,body,author,labels
gh pr list --state open --json number,title
gh pr comment "$1" --body "Thank you."
"""


def canned_handler(session):
    """Each kind of request is answered by the replay once, and from memory after that."""
    replies = {}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            kind = (url.path, *re.findall(rb"(?:query|mutation) (\w+)", body))
            if kind not in replies:
                request = Request(self.command, "api.github.com", url.path, dict(parse_qsl(url.query)), {}, body)
                replies[kind] = site.respond(session, request).body
            head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(replies[kind])}\r\n\r\n"
            self.wfile.write(head.encode() + replies[kind])

        do_GET = do_POST = answer

    return Handler


def run_canned(numbers, jobs, repo):
    env = os.environ | {"GH_CONFIG_DIR": str(Path.cwd()), "GH_TOKEN": "made-up", "GH_REPO": repo}
    env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
    # As under replay, each call is a session of its own, by which Linux shares out a busy processor.
    command = ["unshare", "--map-root-user", "--net", "xargs", "-n1", f"-P{jobs}", "setsid", "--wait", "./triage.sh"]
    start = time.perf_counter()
    subprocess.run(command, input=" ".join(map(str, numbers)).encode(), env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start, None


def run_replayed(benchmark, jobs, tasks):
    options = "--jobs", jobs, "--fresh", "--cache-dir", "cache", "--out", "out.jsonl"
    measured = measure(PARETOBOT, "run", benchmark, "--agent", "github:./triage.sh {pr}", *options)
    if Path("out.jsonl").read_text().count('"reason":"Thank you."') != tasks:
        sys.exit("The script did not comment on every PR.")
    return measured


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", type=lambda text: Path(text).resolve(), help="A benchmark of one repository.")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    snapshot = read_snapshot(options.benchmark)
    (history,) = read_histories(options.benchmark, snapshot.snapshot_checksum).values()
    numbers, last = [task.number for task in snapshot.tasks], snapshot.tasks[-1]
    session = Session(Replayed(history, Config(), SearchIndex(history)), last.number, last.frozen_at, datetime.now(UTC))
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("triage.sh").write_text(SCRIPT)
        Path("triage.sh").chmod(0o755)
        Path("config.yml").write_text(f'version: "1"\nhttp_unix_socket: {folder}/socket\n')
        Thread(target=ThreadingUnixStreamServer("socket", canned_handler(session)).serve_forever, daemon=True).start()
        run_canned([last.number], 1, history.repo)
        taken = best(
            options.rounds,
            canned=lambda: run_canned(numbers, options.jobs, history.repo),
            replayed=lambda: run_replayed(options.benchmark, options.jobs, len(numbers)),
        )
    (canned, _), (replayed, memory) = taken["canned"], taken["replayed"]
    header("PRs", "Jobs", "Canned, s", "Replayed, s", "Ratio", "Peak MiB")
    row(len(numbers), options.jobs, f"{canned:.1f}", f"{replayed:.1f}", f"{replayed / canned:.2f}", f"{memory:.0f}")


if __name__ == "__main__":
    main()

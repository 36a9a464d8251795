"""A script of three `gh` calls under replay, against the same script on a server of canned replies.

The script runs by itself, and then as the step of a workflow, which act runs on both sides.
The canned server has no TLS, sandbox or checkout: gh reaches it on a Unix socket, in a namespace without a network.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from functools import partial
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
from bot.replay.workflow import act
from bot.storage.benchmark import read_snapshot
from bot.storage.history import read_histories

SCRIPT = """#!/bin/sh -e
gh pr view "$1" --json title,body,author,labels
gh pr list --state open --json number,title
gh pr comment "$1" --body "Thank you."
"""
STEP = {"run": SCRIPT.replace("$1", "${{ github.event.number }}")}
STEP["env"] = {"GH_TOKEN": "${{ github.token }}", "GH_REPO": "${{ github.repository }}"}
WORKFLOW = {
    "on": {"pull_request_target": {"types": ["opened", "ready_for_review"]}},
    "jobs": {"triage": {"runs-on": "ubuntu-latest", "steps": [STEP]}},
}
ACT_ALONE = """#!/bin/sh -e
echo "{\\"number\\": $1}" > "event-$1.json"
exec act pull_request_target -W triage.yml -e "event-$1.json" -P ubuntu-latest=-self-hosted -s GITHUB_TOKEN=made-up \\
  --env "GITHUB_REPOSITORY=$GH_REPO" --env SHA_REF=none --action-cache-path "$PWD/act" \\
  --no-cache-server --container-daemon-socket - 2>&1
"""
# Each row's agent under replay, and its program on canned replies.
AGENTS = {"Script": ("github:./triage.sh {pr}", "./triage.sh"), "Workflow": ("workflow:triage.yml", "./act.sh")}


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


def run_canned(program, numbers, jobs, repo):
    env = os.environ | {"GH_CONFIG_DIR": str(Path.cwd()), "GH_TOKEN": "made-up", "GH_REPO": repo}
    env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"} | act.VARIABLES
    # As under replay, each call is a session of its own, by which Linux shares out a busy processor.
    command = ["unshare", "--map-root-user", "--net", "xargs", "-n1", f"-P{jobs}", "setsid", "--wait", program]
    start = time.perf_counter()
    subprocess.run(command, input=" ".join(map(str, numbers)).encode(), env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start, None


def run_replayed(agent, benchmark, jobs, tasks):
    options = "--jobs", jobs, "--fresh", "--cache-dir", "cache", "--out", "out.jsonl"
    measured = measure(PARETOBOT, "run", benchmark, "--agent", agent, *options)
    if Path("out.jsonl").read_text().count('"reason":"Thank you."') != tasks:
        sys.exit("The script did not comment on every PR.")
    return measured


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", type=lambda text: Path(text).resolve(), help="A benchmark of one repository.")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", choices=AGENTS, help="Measure one row.")
    options = parser.parse_args()
    snapshot = read_snapshot(options.benchmark)
    (history,) = read_histories(options.benchmark, snapshot.snapshot_checksum).values()
    numbers, last = [task.number for task in snapshot.tasks], snapshot.tasks[-1]
    session = Session(Replayed(history, Config(), SearchIndex(history)), last.number, last.frozen_at, datetime.now(UTC))
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, text in {"triage.sh": SCRIPT, "act.sh": ACT_ALONE, "triage.yml": json.dumps(WORKFLOW)}.items():
            Path(name).write_text(text)
            Path(name).chmod(0o755)
        Path("config.yml").write_text(f'version: "1"\nhttp_unix_socket: {folder}/socket\n')
        Thread(target=ThreadingUnixStreamServer("socket", canned_handler(session)).serve_forever, daemon=True).start()
        header("Agent", "PRs", "Jobs", "Canned, s", "Replayed, s", "Ratio", "Peak MiB")
        for name in [options.only] if options.only else AGENTS:
            agent, program = AGENTS[name]
            run_canned(program, [last.number], 1, history.repo)
            taken = best(
                options.rounds,
                canned=partial(run_canned, program, numbers, options.jobs, history.repo),
                replayed=partial(run_replayed, agent, options.benchmark, options.jobs, len(numbers)),
            )
            (canned, _), (replayed, memory) = taken["canned"], taken["replayed"]
            figures = f"{canned:.1f}", f"{replayed:.1f}", f"{replayed / canned:.2f}", f"{memory:.0f}"
            row(name, len(numbers), options.jobs, *figures)


if __name__ == "__main__":
    main()

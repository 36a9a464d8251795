"""The bot as a process, the deliveries that GitHub would send it, and a PostgreSQL for it."""

import hmac
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.github import APP_ID, REPO
from support.outside import PARETOBOT, missing
from support.serving import free_port, wait_for

SECRET = "synthetic-secret"


@cache
def private_key():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


def payload(action, **content):
    return json.dumps({"action": action, "installation": {"id": 9}, "repository": REPO, **content}).encode()


def finished(run):
    """The event and the body that GitHub delivers when a workflow run ends."""
    return "workflow_run", payload("completed", workflow_run=run)


def commented(fake, number, text, login="keeper"):
    """Adds a comment to a PR, and returns the event and the body that GitHub delivers for it."""
    comment = fake.add_comment(number, text, {"login": login, "type": "User"})
    return "issue_comment", payload("created", issue={"number": number, "pull_request": {"url": ""}}, comment=comment)


def headers(event, body):
    signature = "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex()
    return {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid4()), "X-Hub-Signature-256": signature}


class Bot:
    """`paretobot serve`, which is started on entering a `with` block and killed on leaving it."""

    def __init__(self, api_url, database_url, log):
        self.port, self.log = free_port(), log
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {
            "PARETOBOT_APP_ID": str(APP_ID),
            "PARETOBOT_PRIVATE_KEY": private_key(),
            "PARETOBOT_WEBHOOK_SECRET": SECRET,
            "PARETOBOT_DATABASE_URL": database_url,
            "GITHUB_API_URL": api_url,
        }

    def __enter__(self):
        with self.log.open("a") as log:
            command = [PARETOBOT, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        wait_for(lambda: self.process.poll() is not None or requests.get(f"{self.url}/healthz", timeout=5).ok)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def deliver(self, event, body):
        return requests.post(f"{self.url}/webhook", body, headers=headers(event, body), timeout=10).status_code

    def jobs(self):
        """How many jobs are queued, running and failed."""
        lines = requests.get(f"{self.url}/metrics", timeout=10).text.splitlines()
        return {line.split('"')[1]: float(line.split()[1]) for line in lines if line.startswith("paretobot_jobs{")}

    def is_idle(self):
        jobs = self.jobs()
        return jobs["queued"] + jobs["running"] == 0

    def settle(self, seconds=60):
        """Waits until no work is left. It looks twice, as one count can miss a job that is changing state."""
        wait_for(lambda: self.is_idle() and self.is_idle(), seconds)


@contextmanager
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or missing("PostgreSQL")
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "bot", "-A", "trust", "-E", "UTF8")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://bot@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")

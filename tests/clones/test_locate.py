"""Fetching commits over HTTP, from git's own server program."""

import os
import subprocess
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from support.builders import at
from support.commits import Commits

from bot.clones.locate import Remote, fetch_commits, open_clone
from bot.errors import InputError

LOGIN = b64encode(b"x-access-token:personal")


@pytest.fixture
def repo(tmp_path):
    return Commits(tmp_path / "server/a/b.git")


@pytest.fixture
def logins():
    """The `Authorization` header of each request."""
    return []


@pytest.fixture
def remote(tmp_path, logins):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            path, _, query = self.path.partition("?")
            env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(tmp_path / "server"), "GIT_HTTP_EXPORT_ALL": "1"}
            env |= {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
            env |= {"CONTENT_TYPE": self.headers["Content-Type"] or "", "GIT_PROTOCOL": self.headers["Git-Protocol"]}
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

        def do_POST(self):
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield Remote(f"http://127.0.0.1:{server.server_port}", "personal", tmp_path / "cache")
        server.shutdown()


def test_a_commit_that_is_gone_does_not_stop_the_others(repo, remote):
    directory = fetch_commits(remote, "a/b", ["0" * 39 + "1", repo.root, "f" * 40])
    assert repo.git("--git-dir", str(directory), "show", f"{repo.root}:README") == "Widgets"


def test_the_token_is_sent_and_not_stored(repo, remote, logins):
    directory = fetch_commits(remote, "a/b", [repo.root])
    assert set(logins) == {f"Basic {LOGIN.decode()}"}
    stored = b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())
    assert LOGIN not in stored
    assert b"personal" not in stored


def test_many_commits_take_one_fetch_and_then_none(repo, remote, logins):
    heads = [repo.add(repo.root, at(day), {"a": "a"}) for day in range(6)]
    fetch_commits(remote, "a/b", heads)
    fetch_commits(remote, "a/b", heads)
    assert len(logins) <= 3


def test_a_shallow_clone_is_refused(repo):
    (repo.folder / "shallow").write_text(f"{repo.root}\n")
    with pytest.raises(InputError, match="--unshallow"):
        open_clone(repo.folder)


def test_a_folder_that_is_no_clone_is_refused(tmp_path):
    with pytest.raises(InputError, match="git cannot read --clone"):
        open_clone(tmp_path / "missing")

"""A synthetic repository whose store holds its future. As a module, this runs a script against its git server."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from bot.history.timeline import ChangedFile, Revision
from bot.replay.code.folders import Folders
from bot.replay.code.smart_http import respond
from bot.replay.code.store import GitCode
from bot.replay.messages import Request
from support.builders import at, pull
from support.commits import Commits
from support.offline import start_loopback
from support.replay import history_of, session_of
from support.serving import served


class Story:
    """PR 1 is open on day 10. It gets a second commit on day 12, is merged on day 13, and PR 3 builds on that."""

    def __init__(self, folder):
        store = self.store = Commits(folder)
        self.root = store.root
        self.base = store.add(store.root, at(1), {"src/a.c": "old\n", "src/b.c": "b\n", ".github/CODEOWNERS": "@ann\n"})
        self.other = store.add(store.root, at(2), {"other": "other\n"})
        self.head = store.add(self.base, at(9), {"src/a.c": "new\n"})
        self.later = store.add(self.head, at(12), {"future/fix": "FUTURE\n"}, "FUTURE")
        self.merged = store.add(self.base, at(13), {"src/a.c": "new\n", "future/fix": "FUTURE\n"}, "FUTURE", self.later)
        self.next = store.add(self.merged, at(14), {"next": "FUTURE\n"}, "FUTURE")
        self.later_tree = store.git("rev-parse", f"{self.later}^{{tree}}")
        self.later_blob = store.git("rev-parse", f"{self.later}:future/fix")

    def pulls(self):
        first = Revision(at(9), self.base, self.head, files=[ChangedFile("src/a.c", "modified", 1, 1)])
        ended = {"merged_at": at(13), "closed_at": at(13)}
        return [
            pull(number=1, created_at=at(9), revisions=[first, Revision(at(12), self.base, self.later)], **ended),
            pull(number=2, created_at=at(2), revisions=[Revision(at(2), self.root, self.other)], closed_at=at(3)),
            pull(number=3, created_at=at(14), revisions=[Revision(at(14), self.merged, self.next)]),
        ]

    def code(self, own_files={}, removed=()):  # noqa: B006
        return GitCode(self.store.folder, history_of(*self.pulls()), own_files, removed)

    def session(self, code, number=1, day=10):
        pulls = code.history_for(number, at(day)).pulls if code else self.pulls()
        return session_of(*pulls, number=number, day=day, code=code)


class _GitServer:
    def __init__(self, session):
        self.session = session

    def handle(self, verb, url, headers, body):
        parts, names = urlsplit(url), {name.lower(): value for name, value in headers.items()}
        reply = respond(
            self.session, Request(verb, "github.com", parts.path, dict(parse_qsl(parts.query)), names, body)
        )
        return reply.status, reply.headers, reply.body


if __name__ == "__main__":
    start_loopback()
    scratch, version, script = sys.argv[1:]
    story = Story(Path(scratch, "store"))
    code = story.code()
    session, folders = story.session(code), Folders(code, {})
    with served(_GitServer(session)) as server, folders.lay(session) as folder:
        settings = f'[protocol]\nversion={version}\n[url "{server.origin}"]\ninsteadOf=https://github.com\n'
        Path(scratch, ".gitconfig").write_text(settings + "[user]\nname=Ann\nemail=ann@example.com\n")
        env = {"PATH": os.environ["PATH"], "HOME": scratch}
        done = subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    folders.close()
    print(json.dumps([done.returncode, done.stdout, done.stderr, session.trace.writes]))

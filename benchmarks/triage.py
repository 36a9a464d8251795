"""Times `triage --apply` against the fake GitHub on loopback, on a small and a large synthetic repository."""

import os
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from common import PARETOBOT, header, measure, row
from support.builders import at
from support.commits import Commits
from support.github import FakeGitHub, stamp
from support.living import LivingRepository, happening, story
from support.serving import served

DELAY_SECONDS = 0.3
ROUNDS = 3
# It leaves the past PRs alone, so its try does not speak against the table.
AGENT = """grep -q "Fixes #1" && echo '{"action": "close", "labels": ["docs"]}' || echo '{"action": "abstain"}'"""
TABLE = """agents = ["github-actions[bot]"]
[automate]
close = { precision = 0.95 }
labels = { only = ["docs"], precision = 0.9 }
"""


def past(pulls, open_pulls, by_author, code):
    """The open PRs are the newest. A third of the others were closed, and the rest merged."""
    for number in range(2, pulls + 2):
        opened = at(300 * number / pulls)
        ending = happening("merged" if number % 3 else "closed", opened + timedelta(hours=1))
        events = [ending] if number <= pulls + 1 - open_pulls else []
        author = "author" if number % (pulls // by_author) == 0 else f"user{number % 500}"
        yield story(number, opened, author, f"Fix part {number % 97} of the parser", *events, **code)


def time_repository(name, pulls, open_pulls, by_author, comments):
    with tempfile.TemporaryDirectory() as folder, served(FakeGitHub()) as fake:
        os.chdir(folder)
        git = Commits(Path(folder, "clone.git"))
        code = {"base": git.root, "head": git.add(git.root, at(-1), {"a.py": "one\n"})}
        numbers = [pulls + 11 + index for index in range(2 * ROUNDS)]
        new = [story(number, at(340), "author", "Fix the parser", body="Fixes #1", **code) for number in numbers]
        issue = story(1, at(0), "reporter", "It breaks", kind="issue")
        living = LivingRepository(fake, [issue, *past(pulls, open_pulls, by_author, code), *new], ["docs"])
        env = {"GITHUB_API_URL": fake.origin, "GITHUB_TOKEN": "workflow", "XDG_CACHE_HOME": f"{folder}/cache"}
        Path("paretobot.toml").write_text(TABLE)
        Path("agent.sh").write_text(AGENT)
        living.move_to(at(330))
        measure(PARETOBOT, "snapshot", "acme/widgets", "--clone", git.folder, env=env)
        living.move_to(at(340))
        for index in range(comments):
            living.comment(2, "Thanks.", "keeper")["created_at"] = stamp(days=index / comments - 1)
        agent = "--agent", "sh agent.sh", "--agent-path", "agent.sh"
        measure(PARETOBOT, "eval", *agent, env=env)
        next_number = iter(numbers)

        def triage():
            number = next(next_number)
            fake.requests.clear()
            seconds, _ = measure(PARETOBOT, "triage", number, "--apply", *agent, env=env)
            assert not living.is_open(number)
            return seconds

        undelayed = min(triage() for _ in range(ROUNDS))
        fake.interceptors.insert(0, lambda request: time.sleep(DELAY_SECONDS))
        delayed = min(triage() for _ in range(ROUNDS))
        in_turn = undelayed + len(fake.requests) * DELAY_SECONDS
        row(name, len(fake.requests), f"{undelayed:.1f}", f"{delayed:.1f}", f"{in_turn / delayed:.1f}x")


if __name__ == "__main__":
    header("Repository", "Requests", "Seconds with no delay", "Seconds at 300 ms", "Against one request at a time")
    time_repository("200 PRs, 20 open, 5 by the author", 200, 20, 5, comments=10)
    time_repository("5,000 PRs, 800 open, 500 by the author", 5000, 800, 500, comments=300)

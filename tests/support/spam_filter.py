"""A user's checkout of the synthetic repository, with the agent of tests/replay/agents/spam_filter in it.

The agent has been in the repository since before the first PR, so each of its files has a past version.
"""

import json
import shutil
import subprocess
import sys
from collections import Counter
from typing import NamedTuple

from bot.formats.config import WRONG_CLOSE
from support.enclosed import loopback_only
from support.outside import PARETOBOT, ROOT, SEARCH_PATH
from support.rating_model import KEY, PORT, rate
from support.synthetic_repository import STORIES, make_repository, take_snapshot

WORKFLOW = ".github/workflows/triage.yml"
AGENTS = {"script": "github:./triage.sh", "workflow": f"workflow:{WORKFLOW}"}
_SOURCE = ROOT / "tests/replay/agents/spam_filter"
_RULES_END = "  # A test adds its own rules here.\n"


class Score(NamedTuple):
    """The counts tell apart two sets of answers that happen to have the same score."""

    score: float
    right_closes: int
    wrong_closes: int


class Project:
    """A test that changes what the agent would do on GitHub says so in `banned_words`, or changes `variables`."""

    def __init__(self, root, kind):
        self.root, self.checkout, self.agent = root, root / "checkout", AGENTS[kind]
        self.banned_words, self.options, self.model_condition, self.output = [], [], "healthy", ""
        self.variables = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{PORT}/v1",
            "OPENAI_API_KEY": KEY,
            "SECRET_MODEL": "careful",
            "FIRST_PASS_MODEL": "",
            "PASS_THRESHOLD": "5",
        }

    def create(self):
        paths = (path for path in _SOURCE.rglob("*") if path.is_file())
        make_repository(self.root, {path.relative_to(_SOURCE).as_posix(): path.read_text() for path in paths})
        subprocess.run(["git", "clone", "--quiet", self.root / "clone", self.checkout], check=True)
        (self.checkout / "triage.sh").chmod(0o755)
        (self.root / "home").mkdir()
        self.take_snapshot("--todays-bodies")

    def take_snapshot(self, *options, has_code=True):
        shutil.rmtree(self.checkout / ".paretobot", ignore_errors=True)
        take_snapshot(self.root, self.checkout / ".paretobot", *options, has_code=has_code)

    def edit(self, name, old, new):
        path = self.checkout / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def add_rule(self, condition):
        """Have the agent also close a PR when this shell command succeeds."""
        self.edit("triage.sh", _RULES_END, f"  {condition} && return\n{_RULES_END}")

    def true_score(self):
        """Work out the score that the agent would have earned on GitHub, with a model that answers."""
        model = self.variables["FIRST_PASS_MODEL"] or self.variables["SECRET_MODEL"]

        def answer(title):
            is_spam = rate(model, title) > int(self.variables["PASS_THRESHOLD"])
            return "close" if is_spam or any(word in title for word in self.banned_words) else None

        tally = Counter((story.outcome, answer(story.title)) for story in STORIES.values())
        right, wrong = tally["close", "close"], tally["merge", "close"]
        # An agent that only closes is scored by its net benefit.
        net_benefit = (right - WRONG_CLOSE * wrong) / (right + tally["close", None])
        return Score(round(net_benefit, 6), right, wrong)

    def evaluate(self):
        """Run `paretobot eval`, and return its score, or None if it gives none. What it said is kept in `output`."""
        model = [sys.executable, "-m", "support.rating_model", self.model_condition]
        command = [PARETOBOT, "eval", "--agent", self.agent, "--format", "json", *self.options]
        env = {"PATH": SEARCH_PATH, "HOME": str(self.root / "home"), "PYTHONPATH": str(ROOT / "tests")}
        done = subprocess.run(
            [*loopback_only(), *model, *command],
            cwd=self.checkout,
            env=env | self.variables,
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.output = done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        if done.returncode:
            assert not done.stdout, f"It failed and still gave a result.\n{done.stderr}"
            return None
        printed = json.loads(done.stdout)
        closes = printed["report"]["perAction"]["close"]
        return Score(round(printed["try"]["score"], 6), closes["truePositive"], closes["falsePositive"])

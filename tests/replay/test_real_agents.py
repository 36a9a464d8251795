"""Real clients, unchanged, on a synthetic repository, in a network namespace that has only loopback.

The expected answers are worked out from the archive's raw files and plain git, with none of paretobot's code.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.actions import build_action
from support.enclosed import loopback_only
from support.outside import PARETOBOT, ROOT, SEARCH_PATH, program, tool_file
from support.synthetic_repository import TASKS, make_repository, take_snapshot

pytestmark = pytest.mark.slow

NEEDS_ISSUE = "status/need-issue"


class Raw:
    """The archive and the clone. Each method answers for the instant at which the PR `task` was first ready."""

    def __init__(self, archive, clone):
        self.archive, self.clone = archive, clone
        self.pulls, self.issues = self._read("pull"), self._read("issue")

    def _read(self, kind):
        files = (json.loads(path.read_text()) for path in (self.archive / f"{kind}s").glob("*.json"))
        return {file[kind]["number"]: file[kind] | {"events": file["events"]} for file in files}

    def git(self, *arguments):
        return subprocess.check_output(["git", "-C", self.clone, *arguments], text=True)

    def instant(self, task):
        pull = self.pulls[task]
        changes = [event for event in pull["events"] if event["event"] in ("ready_for_review", "convert_to_draft")]
        began_as_draft = changes and changes[0]["event"] == "ready_for_review"
        return (changes[0] if began_as_draft else pull)["created_at"]

    def earlier_pulls(self, task):
        at = self.instant(task)
        return [pull for _, pull in sorted(self.pulls.items()) if pull["created_at"] <= at]

    def title(self, item, task):
        renames = [event for event in item["events"] if event["event"] == "renamed"]
        later = (event["rename"]["from"] for event in renames if event["created_at"] > self.instant(task))
        return next(later, item["title"])

    def state(self, item, task):
        at = self.instant(task)
        if item.get("merged_at") and item["merged_at"] <= at:
            return "MERGED"
        changes = [
            (one["created_at"], one["event"]) for one in item["events"] if one["event"] in ("closed", "reopened")
        ]
        changes += [(item["closed_at"], "closed")] if item.get("closed_at") else []
        return "CLOSED" if max((one for one in changes if one[0] <= at), default=("", ""))[1] == "closed" else "OPEN"

    def closed_issues(self, task):
        pattern = r"(?i)\b(?:fix(?:es)?|closes?|resolves?):? (?:#|https://\S+/widgets/issues/)(\d+)"
        numbers = map(int, re.findall(pattern, self.pulls[task].get("body") or ""))
        return [self.issues[number] for number in numbers if number in self.issues]

    def _last_commit(self, ref, task):
        return self.git("rev-list", "-1", "--first-parent", f"--before={self.instant(task)}", ref).strip()

    def head(self, task):
        return self._last_commit(f"refs/pull/{task}/head", task)

    def base(self, task):
        return self.git("merge-base", self._last_commit("master", task), self.head(task)).strip()

    def describe(self, commit, field):
        """Replay gives a commit a new id, so it is known by its message or its date."""
        return self.git("log", "-1", f"--format={field}", commit).strip()

    def additions(self, task):
        """Return the number of added lines by each changed file's path."""
        lines = self.git("diff", "--numstat", self.base(task), self.head(task)).splitlines()
        return {path: int(added) for added, _, path in (line.split("\t") for line in lines)}


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("widgets")
    make_repository(folder)
    (folder / "paretobot.toml").write_text(f'[labels]\nrequest-changes = ["{NEEDS_ISSUE}"]\n')
    take_snapshot(folder, folder / ".paretobot", "--todays-bodies", "--config", folder / "paretobot.toml")
    return folder


@pytest.fixture(scope="module")
def raw(benchmark):
    return Raw(benchmark / "archive", benchmark / "clone")


@pytest.fixture
def replay(benchmark):
    """Return each task's action, reason and labels. All must be served, but for the plugins that Codex looks for."""
    shutil.copytree(Path(__file__).with_name("agents"), "agents")
    shutil.copy(benchmark / "paretobot.toml", ".")

    def run(command, *options, kind="github", path=SEARCH_PATH, beside=()):
        offline = loopback_only()
        modules = tool_file("node_modules")
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        env |= {"PATH": f"{path}:{modules / '.bin'}", "NODE_PATH": str(modules), "PYTHONPATH": str(ROOT / "tests")}
        arguments = ["run", benchmark / ".paretobot", "--agent", f"{kind}:{command}", "--out", "answers.jsonl"]
        subprocess.run([*offline, *beside, PARETOBOT, *arguments, *options, "--timeout", "120"], env=env, check=True)
        entries = [json.loads(line) for line in Path("answers.jsonl").read_text().splitlines()]
        for entry in entries:
            trace = entry["paretobot"]["call"]["trace"]
            unserved = [line for line in trace.get("unserved", []) if "/repos/openai/plugins" not in line]
            assert not (entry.get("error") or trace.get("failure") or unserved), entry
        return {one["pr"]: (one["action"], one.get("reason", ""), one.get("labels", [])) for one in entries}

    return run


@pytest.mark.parametrize("gh", ["current", "Debian's"])
def test_a_gh_script_closes_the_prs_that_repeat_an_earlier_title(replay, raw, gh):
    def expected(task):
        title = raw.title(raw.pulls[task], task)
        same = [pull for pull in raw.earlier_pulls(task) if raw.title(pull, task).lower() == title.lower()]
        others = ", ".join(f"#{pull['number']} ({raw.state(pull, task)})" for pull in same if pull["number"] != task)
        if others:
            return "close", f"Duplicate of {others}", []
        return "abstain", f"No other PR is called: {title}".strip(), []

    executable = tool_file("conda/bin/gh") if gh == "current" else tool_file("/usr/bin/gh")
    answers = replay("agents/duplicates.sh {pr}", path=f"{executable.parent}:{SEARCH_PATH}")
    assert answers == {task: expected(task) for task in TASKS}
    assert [task for task in TASKS if answers[task][0] == "close"] == [6, 7]


def test_a_sweep_of_all_open_prs_labels_the_prs_that_name_no_issue(replay, raw):
    def expected(task):
        is_named = raw.closed_issues(task) or re.search(r"(?<![^\W_])#\d+\b", raw.pulls[task].get("body") or "")
        return ("abstain", "", []) if is_named else ("request_changes", "", [NEEDS_ISSUE])

    answers = replay("agents/sweep.sh")
    assert answers == {task: expected(task) for task in TASKS}
    assert {action for action, _, _ in answers.values()} == {"abstain", "request_changes"}


def test_a_pygithub_script_sees_the_code_and_the_authors_record_of_that_day(replay, raw):
    def expected(task):
        additions, author = raw.additions(task), raw.pulls[task]["user"]
        commits = int(raw.git("rev-list", "--count", f"{raw.base(task)}..{raw.head(task)}"))
        merged = sum(
            raw.state(pull, task) == "MERGED" for pull in raw.earlier_pulls(task) if pull.get("user") == author
        )
        summary = f"{commits} commits add {sum(additions.values())} lines; {merged} merged"
        return "request_changes" if len(additions) > 3 else "merge", summary, []

    assert replay(f"{sys.executable} agents/size.py") == {task: expected(task) for task in TASKS}


def test_an_octokit_script_sees_the_open_prs_the_files_and_the_issues_of_that_day(replay, raw):
    def expected(task):
        issues = [[issue["number"], raw.state(issue, task)] for issue in raw.closed_issues(task)]
        report = {
            "open": sum(raw.state(pull, task) == "OPEN" for pull in raw.earlier_pulls(task)),
            "readme": raw.git("show", f"{raw.base(task)}:README.md").count("\n"),
            "issues": issues,
        }
        return "label" if issues else "abstain", json.dumps(report, separators=(",", ":")), ["bug"] if issues else []

    assert replay("node agents/backlog.mjs") == {task: expected(task) for task in TASKS}


def test_danger_warns_of_the_files_and_the_head_of_that_day(replay, raw):
    answers = replay("danger ci --dangerfile agents/dangerfile.js")
    warnings = {task: re.findall(r"\d+ files at [\w ]+", reason)[-1:] for task, (_, reason, _) in answers.items()}
    assert warnings == {
        task: [f"{len(raw.additions(task))} files at {raw.describe(raw.head(task), '%s')}"] for task in TASKS
    }


def test_codex_acts_on_what_its_model_read_through_gh(replay, raw):
    def expected(task):
        paths = sorted(raw.additions(task))
        return "close" if len(paths) == 1 else "abstain", " ".join(paths), []

    answers = replay("agents/codex.sh", beside=[sys.executable, "-m", "support.scripted_model"])
    assert answers == {task: expected(task) for task in TASKS}


@pytest.fixture
def replay_workflow(replay, tmp_path_factory):
    """Run a workflow that uses the named actions of agents/actions."""
    program("act")
    shutil.copytree(Path(__file__).parent / "workflow/github", ".github")

    def run(name, *actions):
        folder = tmp_path_factory.mktemp("actions")
        options = [f"--action=tools/{action}={build_action(action, folder)}" for action in actions]
        return replay(f".github/workflows/{name}.yml", *options, kind="workflow")

    return run


def test_a_labeler_workflow_labels_by_todays_rules_and_that_days_files(replay_workflow, raw):
    def expected(task):
        paths = raw.additions(task)
        rules = {"area/source": r"src/.*", "area/text": r".*\.md", "area/build": r"configure\.ac|Makefile\.am"}
        return sorted(label for label, rule in rules.items() if any(re.fullmatch(rule, path) for path in paths))

    answers = replay_workflow("labeler", "labeler")
    assert {task: sorted(labels) for task, (_, _, labels) in answers.items()} == {one: expected(one) for one in TASKS}
    assert len({tuple(expected(task)) for task in TASKS}) > 2


def test_a_size_workflow_labels_only_the_prs_that_pass_its_path_filter(replay_workflow, raw):
    def expected(task):
        if not any(path.startswith("src/") for path in raw.additions(task)):
            return []
        lines = raw.git("diff", "--numstat", raw.base(task), raw.head(task)).splitlines()
        changed = sum(int(count) for line in lines for count in line.split("\t")[:2])
        return ["size/large" if changed >= 30 else "size/small"]

    answers = replay_workflow("size", "script")
    assert {task: labels for task, (_, _, labels) in answers.items()} == {task: expected(task) for task in TASKS}
    assert len({tuple(expected(task)) for task in TASKS}) == 3


def test_one_job_decides_with_a_script_and_the_next_closes(replay_workflow, raw):
    def expected(task):
        is_closed = len(raw.additions(task)) == 1
        return ("close", f"Only {min(raw.additions(task))} changes.", []) if is_closed else ("abstain", "", [])

    answers = replay_workflow("close", "script")
    assert answers == {task: expected(task) for task in TASKS}
    assert {action for action, _, _ in answers.values()} == {"close", "abstain"}


def test_checkouts_give_the_base_the_head_and_the_merge_under_the_own_files(replay_workflow, raw, monkeypatch):
    def expected(task):
        base, head = raw.base(task), raw.head(task)
        commits = raw.git("rev-list", "--count", head).strip()
        base, head = (raw.describe(commit, "%ct") for commit in (base, head))
        return f"{base} {head} {commits} {head} {len(raw.additions(task))} 1 hello 9 ghs_"

    monkeypatch.setenv("GREETING", "hello")
    monkeypatch.setenv("MODEL_KEY", "synthetic")
    answers = replay_workflow("checkouts")
    assert {task: reason for task, (_, reason, _) in answers.items()} == {task: expected(task) for task in TASKS}

"""Plays the Actions runner: starts workflow runs against the fake GitHub, and reads what a step left."""

import json
import re
from dataclasses import dataclass

from click.testing import CliRunner
from msgspec.json import encode

from bot.cli import main
from support.builders import truth_of, write_answers
from support.github import REPO

# A synthetic benchmark, and four agents' answers to it. SLIP is GOOD with one more mistake, which is within noise.
TRUTHS = ["merge"] * 30 + ["close"] * 20
GOOD = ["merge"] * 26 + ["close"] * 4 + ["close"] * 16 + ["merge"] * 4
BAD = ["merge"] * 50
BETTER = ["merge"] * 28 + ["close"] * 2 + GOOD[30:]
SLIP = ["close", *GOOD[1:]]

# The inputs of a workflow that leaves the gate and the comment to the bot.
QUIET = {"fail_on": "never", "comment": "never"}


@dataclass
class Step:
    code: int
    log: str
    outputs: dict
    summary: str
    run: dict
    trigger: tuple  # The commit, the ref and the payload, which a re-run gets again.
    inputs: dict

    @property
    def shown_log(self):
        """The log without the lines that register a secret, which the runner does not show."""
        return re.sub("::add-mask::.*", "", self.log)


def in_process(env):
    outcome = CliRunner().invoke(main, ["action"], env=env, catch_exceptions=False)
    return outcome.exit_code, outcome.output


class Runner:
    """Has a method for each event. Its keyword arguments are the Action's inputs, with underscores for hyphens."""

    def __init__(self, fake, folder, launch=in_process):
        self.fake, self.folder, self.launch = fake, folder, launch
        self.workspace = folder / "workspace"
        self.env = {"GITHUB_SERVER_URL": "https://github.com"}
        self.set_truth(TRUTHS)

    def set_truth(self, actions):
        (self.workspace / ".paretobot").mkdir(parents=True, exist_ok=True)
        (self.workspace / ".paretobot/truth.json").write_bytes(encode(truth_of(actions)))

    def step(self, run, sha, ref, payload, answers=None, token="workflow", **inputs):
        if answers:
            inputs.setdefault("proposals", write_answers(self.workspace / "proposals.jsonl", answers).name)
        files = {name: self.folder / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH")}
        files["GITHUB_OUTPUT"].write_text("")
        files["GITHUB_STEP_SUMMARY"].write_text("")
        files["GITHUB_EVENT_PATH"].write_text(json.dumps({"repository": REPO, **payload}))
        env = {
            **{name: str(path) for name, path in files.items()},
            **{f"INPUT_{name.upper().replace('_', '-')}": str(value) for name, value in inputs.items()},
            "INPUT_GITHUB-TOKEN": token and f"ghs_{token}",  # A token that is a plain word would be masked in messages.
            "GITHUB_EVENT_NAME": run["event"],
            "GITHUB_REPOSITORY": REPO["full_name"],
            "GITHUB_SHA": sha,
            "GITHUB_REF": ref,
            "GITHUB_RUN_ID": str(run["id"]),
            "GITHUB_RUN_ATTEMPT": str(run["run_attempt"]),
            "GITHUB_WORKFLOW_REF": f"acme/widgets/{run['path']}@{ref}",
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.folder / f"temp-{run['id']}"),  # It outlasts an attempt, as the workflow caches it.
            "GITHUB_API_URL": self.fake.origin + self.fake.prefix,
            "ACTIONS_RESULTS_URL": self.fake.origin + "/",
            "ACTIONS_RUNTIME_TOKEN": self.fake.runtime_token(run),
            **self.env,
        }
        self.fake.requests.clear()
        run.update(status="in_progress", conclusion=None)
        code, log = self.launch(env)
        run.update(status="completed", conclusion="failure" if code else "success")
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        summary = files["GITHUB_STEP_SUMMARY"].read_text()
        return Step(code, log, outputs, summary, run, (sha, ref, payload), {"token": token, **inputs})

    def rerun(self, step, answers=None, all_jobs=False):
        """The next attempt of the failed jobs, or of all. Its proposals file is there only if `answers` are given."""
        (self.workspace / "proposals.jsonl").unlink(missing_ok=True)
        if all_jobs:
            self.fake.rerun_all_jobs(step.run)
        else:
            step.run["run_attempt"] += 1
        return self.step(step.run, *step.trigger, answers, **step.inputs)

    def on_branch(self, event, answers=None, branch="main", sha=None, **inputs):
        sha = sha or self.fake.branches[branch]
        return self.step(self.fake.add_run(event, sha, branch), sha, f"refs/heads/{branch}", {}, answers, **inputs)

    def push(self, answers=None, **inputs):
        self.fake.commit("main")
        return self.on_branch("push", answers, **inputs)

    def pull_request(self, number, answers=None, pull=None, changes=None, **inputs):
        """`pull` is the payload's copy, which may be older than the fake's. With `changes`, the event is an edit."""
        pull = pull or self.fake.pulls.get(number) or self.fake.open_pull(number)
        head = pull["head"]
        merge = self.fake.commit(f"merge/{number}", self.fake.branches[pull["base"]["ref"]], head["sha"])
        run = self.fake.add_run("pull_request", head["sha"], head["ref"], head["repo"])
        inputs.setdefault("token", "workflow" if head["repo"] == REPO else "read-only")
        payload = {"pull_request": pull, **({"action": "edited", "changes": changes} if changes else {})}
        return self.step(run, merge, f"refs/pull/{number}/merge", payload, answers, **inputs)

    def merge_group(self, number, answers, base=None, **inputs):
        base = base or self.fake.branches["main"]
        branch = f"gh-readonly-queue/main/pr-{number}-{base}"
        sha, ref = self.fake.commit(branch, base), f"refs/heads/{branch}"
        group = {"head_sha": sha, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/main"}
        return self.step(
            self.fake.add_run("merge_group", sha, branch), sha, ref, {"merge_group": group}, answers, **inputs
        )

    def _companion(self, event, payload, **inputs):
        sha = self.fake.branches["main"]
        run = self.fake.add_run(event, sha, "main", workflow="paretobot-comment.yml")
        return self.step(run, sha, "refs/heads/main", payload, **inputs)

    def workflow_run(self, finished, **inputs):
        return self._companion("workflow_run", {"workflow_run": finished}, **inputs)

    def issue_comment(self, number, text, login="keeper", action="created", **inputs):
        """Someone comments on a PR, or on an issue if no PR has that number."""
        comment = self.fake.add_comment(number, text, {"login": login, "type": "User"})
        issue = {"number": number, "pull_request": {}} if number in self.fake.pulls else {"number": number}
        return self._companion("issue_comment", {"action": action, "issue": issue, "comment": comment}, **inputs)

"""Takes a synthetic repository's labeler through the workflow that `init` writes, under act, with only loopback.

These need github.com or another host, and have stand-ins: actions/setup-python and actions/cache do nothing, so every
cache is lost; the artifact actions copy files; `pip`, `sudo`, `conda` and `sha256sum` do nothing, as the tools are
installed; the Action is `paretobot action` without its image; and the labeler lies where its download would.
act itself stands in for actions/checkout.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from bot.formats.config import Config
from bot.formats.options import SnapshotOptions
from bot.history.select import Criteria
from bot.history.timeline import ChangedFile, Revision
from bot.snapshots.freeze import freeze
from bot.storage.benchmark import write_benchmark
from support.builders import at, event, pull
from support.commits import Commits
from support.github import REPO, FakeGitHub, fork
from support.offline import start_loopback
from support.outside import PARETOBOT, SEARCH_PATH
from support.replay import history_of
from support.serving import served
from support.workflows import Runner

TASKS = 20
LABELER_COMMIT = "b" * 40
RULES = "docs: [docs/**]\n"
TRIAGE = f"""on: pull_request_target
jobs:
  label:
    runs-on: ubuntu-latest
    steps:
      - uses: tools/labeler@{LABELER_COMMIT}
        env:
          UNUSED: ${{{{ secrets.MODEL_LOGIN }}}}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def make_repository(root, checkout):
    """Maintainers put `docs` on the PRs that change the docs, which are three in four."""
    store, pulls = Commits(root / "clone"), []
    for number in range(1, TASKS + 1):
        path, events = ("docs/guide.md", [event("labeled", number + 1, label="docs")]) if number % 4 else ("a.c", [])
        head = store.add(store.root, at(number), {path: f"{number}\n"})
        revision = Revision(at(number), store.root, head, files=[ChangedFile(path, "added", 1, 0)])
        merge = {"merged_at": at(number + 2), "closed_at": at(number + 2), "merged_by": "keeper"}
        pulls.append(pull(*events, number=number, created_at=at(number), revisions=[revision], edits=[], **merge))
    made = freeze(history_of(*pulls), Criteria(), Config())
    made.truth.options = SnapshotOptions(repos=[REPO["full_name"]], clones=[str(store.folder)])
    write_benchmark(checkout / ".paretobot", made.snapshot, made.truth, made.diffs, made.histories)
    write(checkout / ".github/labeler.yml", RULES)
    write(checkout / ".github/workflows/triage.yml", TRIAGE)
    options = ["--agent", "workflow:.github/workflows/triage.yml", "--uses", "acme/paretobot@v1"]
    subprocess.run([PARETOBOT, "init", *options], cwd=checkout, check=True, stdout=sys.stderr)


def make_stand_ins(root, checkout, labeler):
    """Return act's options that put them in place."""
    kept = '"$RUNNER_TEMP/paretobot-cache/actions"'
    download = f"mkdir -p {kept} && cp -r {labeler} {kept}/{LABELER_COMMIT}"
    programs = {"pip": "", "sudo": "", "conda": download, "sha256sum": "cat"}
    # Only act has SHA_REF, which would count as a setting of the agent that differs in every run.
    for name, script in (programs | {"paretobot": f'exec env -u SHA_REF {PARETOBOT} "$@"'}).items():
        write(root / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    inputs = ("proposals", "agent-status", "agent-id", "benchmark")
    given = " ".join(f"INPUT_{name.upper().replace('-', '_')}='${{{{ inputs.{name} }}}}'" for name in inputs)
    scripts = {
        "actions/setup-python": "true",
        "actions/cache/restore": "true",
        "actions/cache/save": "true",
        "actions/upload-artifact": f"mkdir -p {root}/$GITHUB_RUN_ID && cp ${{{{ inputs.path }}}} {root}/$GITHUB_RUN_ID",
        "actions/download-artifact": f"cp -r {root}/$GITHUB_RUN_ID ${{{{ inputs.path }}}} || true",
        "acme/paretobot": f"{given} GITHUB_TOKEN=${{{{ github.token }}}} paretobot action",
    }
    for name, script in scripts.items():
        runs = {"using": "composite", "steps": [{"shell": "bash", "run": script}]}
        action = {"name": name, "inputs": {one: {} for one in re.findall(r"inputs\.(\S+)", script)}, "runs": runs}
        write(root / name / "action.yml", yaml.dump(action))
    text = "".join(path.read_text() for path in checkout.glob(".github/workflows/paretobot*"))
    used = set(re.findall(r"uses: (\w+/[\w-]+)\S*@(\w+)", text))
    return [f"--local-repository={repo}@{ref}={root / repo}" for repo, ref in used if (root / repo).exists()]


def act_launcher(root, checkout, options):
    def launch(env):
        name = env["GITHUB_EVENT_NAME"]
        file = "paretobot-comment.yml" if name == "workflow_run" else "paretobot.yml"
        of_act = ("INPUT_", "GITHUB_OUTPUT", "GITHUB_STEP", "GITHUB_EVENT", "GITHUB_WORKSPACE")
        variables = {key: value for key, value in env.items() if not key.startswith(of_act)}
        variables |= {"SHA_REF": env["GITHUB_SHA"], "CONDA": str(root)}
        token = env["INPUT_GITHUB-TOKEN"]
        secrets = ["GITHUB_TOKEN=" + token, *([] if "read-only" in token else ["MODEL_LOGIN=made-up-login"])]
        command = [
            *("act", name, f"--workflows=.github/workflows/{file}", f"--eventpath={env['GITHUB_EVENT_PATH']}"),
            *("--platform=ubuntu-latest=-self-hosted", "--platform=ubuntu-24.04=-self-hosted", "--no-cache-server"),
            *("--container-daemon-socket", "-", f"--action-cache-path={root / 'act'}", *options),
            *(f"--env={key}={value}" for key, value in variables.items()),
            *(f"--secret={secret}" for secret in secrets),
        ]
        own = {"PATH": f"{root / 'bin'}:{SEARCH_PATH}", "HOME": str(root / "home"), "ACT_DISABLE_VERSION_CHECK": "1"}
        done = subprocess.run(command, cwd=checkout, env=own, capture_output=True, text=True)
        return done.returncode, write(root / f"{env['GITHUB_RUN_ID']}.log", done.stdout + done.stderr).read_text()

    return launch


def tell(root, labeler):
    checkout = root / "checkout"
    (root / "home").mkdir()
    make_repository(root, checkout)
    launch = act_launcher(root, checkout, make_stand_ins(root, checkout, labeler))
    with served(FakeGitHub()) as fake:
        runner = Runner(fake, root, launch)
        steps = {"push": runner.push()}
        write(checkout / "README.md", "Unrelated.\n")
        fake.open_pull(101, fork(101))
        steps["fork"] = runner.pull_request(101)
        steps["companion"] = runner.workflow_run(steps["fork"].run)
        write(checkout / ".github/labeler.yml", RULES.replace("docs/**", "doc/**"))
        steps["broken"] = runner.pull_request(102)
    comments = {"fork": fake.bodies(101), "broken": fake.bodies(102)}
    return {name: {"code": step.code, "log": step.log, "comments": comments.get(name)} for name, step in steps.items()}


if __name__ == "__main__":
    start_loopback()
    os.environ["PATH"] = SEARCH_PATH
    print(json.dumps(tell(*map(Path, sys.argv[1:]))))

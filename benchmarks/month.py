"""Counts a month's model calls through the workflow that `init` writes: `python benchmarks/month.py ARCHIVE [PYTHON]`.

ARCHIVE is bitcoin/bitcoin's. PYTHON has the release to measure, and is this one by default. The month is synthetic.
The endpoint gives the answers of trained agents, and a few of them differ from one call to the next.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import yaml
from common import SHARED, header, row
from support.github import FakeGitHub
from support.model import FakeModel, completion
from support.serving import served
from support.workflows import Runner

PUSHES, VERSIONS, WORSE, MERGES, WEEKS, UNRELATED = 40, 25, 8, 12, 4, 200
NOISE = 0.05
# One process runs every step, as starting it takes longer than most steps do.
STEPS = """
import json, sys
from click.testing import CliRunner
from bot.cli import main
for line in sys.stdin:
    outcome = CliRunner().invoke(main, ["action"], env=json.loads(line), catch_exceptions=False)
    print(json.dumps([outcome.exit_code, outcome.output]), flush=True)
"""


def plan_versions(period, rng):
    """Yield each version's kind, agent and number of pushes, after the agent that main starts with.

    A worse version undoes one of the `better` changes. Any other makes one where it can, or else answers as main does.
    """
    better = [(change["from"], change["to"]) for change in period["changes"] if change["kind"] == "better"]
    main = rng.choice(better)[1]
    yield main
    kinds = ["worse"] * WORSE + ["merged"] * MERGES + ["abandoned"] * (VERSIONS - WORSE - MERGES)
    rng.shuffle(kinds)
    more_pushes = Counter(rng.choices(range(VERSIONS), k=PUSHES - VERSIONS))
    for version, kind in enumerate(kinds):
        if kind == "worse":
            agent = rng.choice([before for before, after in better if after == main])
        else:
            agent = rng.choice([after for before, after in better if before == main] or [main])
        main = agent if kind == "merged" else main
        yield kind, agent, 1 + more_pushes[version]


def stand_in(period):
    """The prompt names the agent and the PR. A noisy answer is that of another agent."""
    model, asked = FakeModel(), Counter()
    agents = {name: dict(zip(period["numbers"], answers, strict=True)) for name, answers in period["agents"].items()}

    def answer(request):
        text = "\n".join(message["content"] for message in request["messages"])
        question = re.search(r"Version \d+ is (\S+) on \S+#(\d+)", text)
        asked[question[0]] += 1
        rng = Random(f"{question[0]} {asked[question[0]]}")
        agent = rng.choice(sorted(agents)) if rng.random() < NOISE else question[1]
        return 200, completion(json.dumps({"action": agents[agent].get(int(question[2]), "merge")}))

    model.script = answer
    return model


def set_up(python, archive, period, checkout):
    """Make the benchmark, run `init`, and return the inputs of the Action's step.

    A few of the period's PRs are not settled under the default rules, so older ones make up the 500.
    """
    chosen = checkout.parent / "archive"
    (chosen / "pulls").mkdir(parents=True)
    older = sorted(int(path.stem) for path in archive.glob("pulls/*.json") if int(path.stem) < min(period["numbers"]))
    for name in ("state.json", *(f"pulls/{number}.json" for number in (*older[-30:], *period["numbers"]))):
        (chosen / name).write_bytes((archive / name).read_bytes())
    (checkout / ".paretobot/truth.json").unlink()
    for command in (
        ["snapshot", "bitcoin/bitcoin", "--archive", chosen, "--limit", "500"],
        ["init", "--agent", "openai:model", "--uses", "acme/paretobot@v1"],
    ):
        subprocess.run([python, "-I", "-m", "bot", *command], cwd=checkout, check=True, stdout=sys.stderr)
    steps = yaml.safe_load((checkout / ".github/workflows/paretobot.yml").read_text())["jobs"]["paretobot"]["steps"]
    (inputs,) = (step["with"] for step in steps if step["uses"].startswith("acme/"))
    return {name: value for name, value in inputs.items() if "${{" not in str(value)}


def live_a_month(runner, model, inputs, period):
    """Return the runs, their calls and their failures, each by the kind of run."""
    runs, calls, failures = Counter(), Counter(), Counter()
    prompt = runner.workspace / inputs["prompt"]
    first_prompt = prompt.read_text()

    def run(kind, version, start, *arguments):
        prompt.write_text(f"{first_prompt}\nVersion {version[0]} is {version[1]} on {{{{ workUnitId }}}}\n")
        runner.env["XDG_CACHE_HOME"] = str(runner.folder / f"cache-{next(runner.fake.ids)}")  # Each runner is new.
        model.calls.clear()
        step = start(*arguments, **inputs)
        if step.code > 1:
            raise SystemExit(step.log)
        runs[kind] += 1
        calls[kind] += len(model.calls)
        failures[kind] += step.code

    first, *versions = plan_versions(period, Random(0))
    main = (0, first)
    run("Last month's baseline", main, runner.push)
    for number, (kind, agent, pushes) in enumerate(versions, 1):
        runner.fake.open_pull(number)
        run("A worse version" if kind == "worse" else "Another version", (number, agent), runner.pull_request, number)
        for _ in range(pushes - 1):
            runner.fake.push_to(number)
            run("A further push", (number, agent), runner.pull_request, number)
        if kind == "merged":
            main = (number, agent)
            runner.fake.merge_pull(number)
            run("A merge", main, runner.on_branch, "push")
        for other in range(UNRELATED // VERSIONS):
            run("An unrelated PR", main, runner.pull_request, 100 * number + other)
        if number % (VERSIONS // WEEKS) == 0:
            run("A weekly run", main, runner.on_branch, "schedule")
    del runs["Last month's baseline"]
    return runs, calls, failures


def measure(archive, python=sys.executable):
    period = json.loads((SHARED / "vectors/agent-changes.jsonl").read_text().splitlines()[0])
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        TemporaryDirectory() as folder,
        served(FakeGitHub()) as fake,
        served(stand_in(period)) as model,
        subprocess.Popen([python, "-I", "-c", STEPS], env=direct, **pipes) as steps,
    ):

        def launch(env):
            print(json.dumps(env), file=steps.stdin, flush=True)
            return json.loads(steps.stdout.readline())

        runner = Runner(fake, Path(folder), launch)
        runner.env |= {"OPENAI_BASE_URL": model.origin, "OPENAI_API_KEY": "synthetic-key"}
        inputs = set_up(python, Path(archive), period, runner.workspace)
        runs, calls, failures = live_a_month(runner, model, inputs, period)
    header("Run", "Count", "Failed checks", "Calls")
    for kind in sorted(runs):
        row(kind, runs[kind], failures[kind], f"{calls[kind]:,}")
    row("The month", runs.total(), failures.total(), f"{sum(calls[kind] for kind in runs):,}")


if __name__ == "__main__":
    measure(*sys.argv[1:])

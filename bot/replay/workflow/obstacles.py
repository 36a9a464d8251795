"""Names what replay cannot run, and what to do instead, so that a run stops before it pays for any call."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Final

from bot.replay.workflow.expressions import EXPRESSION
from bot.storage.yaml import as_list, as_table

Table = Mapping[str, Any]

AGENTIC: Final = (
    "It is a lock file of GitHub Agentic Workflows (gh-aw), whose agent and firewall need Docker. Give the prompt of "
    "its .md file to a model's own action or CLI, in an ordinary workflow, and score that."
)
_DOCKER: Final = "needs Docker, which the sandbox does not have"
_OTHER_MODEL: Final = "Call a model with its provider's own key, as through an OpenAI-compatible endpoint."
_COPILOT: Final = "calls Copilot, which needs a real GitHub token, and replay gives an agent none"
_HOSTED_MODELS: Final = {
    _COPILOT: re.compile(
        r"@github/copilot\b|gh\.io/copilot-install|githubcopilot\.com(?!/mcp)|\bcopilot +(-p|--prompt)\b"
    ),
    "calls GitHub Models, which GitHub has retired": re.compile(
        r"models\.github\.ai|models\.inference\.ai\.azure\.com|\bgh models run\b"
    ),
}
_CONCURRENT_KEYS: Final = ("background", "parallel", "wait", "wait-all", "cancel")
_RUNS_AFTER_FAILURE: Final = re.compile(r"always\(\)|!\s*cancelled\(\)", re.IGNORECASE)
# GitHub's runners have these programs, so workflows use them without installing them.
_PREINSTALLED: Final = ("gh", "jq", "yq", "curl", "wget", "python", "python3", "ruby", "perl", "pwsh", "npm", "npx")


def _without_comments(script: object) -> str:
    return re.sub(r"(?m)^\s*(#|//).*", "", str(script))


def in_env(owner: Table) -> Iterator[str]:
    """act takes an `env` that is one expression for an empty one, and says nothing."""
    if isinstance(env := owner.get("env"), str) and "${{" in env:
        yield f"act cannot run `env: {env}`. List each variable by its name."


def in_step(step: Table) -> Iterator[str]:
    uses, inputs = str(step.get("uses", "")), as_table(step.get("with"))
    name = str(step.get("name") or uses or step.get("id") or step.get("run") or "without a name").partition("\n")[0]
    if uses.startswith("docker://"):
        yield f"The step {uses} {_DOCKER}. Run its program in a `run` step."
    if uses.lower().startswith("actions/ai-inference@") and not inputs.get("endpoint"):
        yield f"The step `{name}` {_COPILOT}. Its older versions call the retired GitHub Models. {_OTHER_MODEL}"
    # An address within an expression may be only a fallback.
    texts = [step.get("run", ""), *inputs.values(), *as_table(step.get("env")).values()]
    written = EXPRESSION.sub("", "\n".join(map(_without_comments, texts)))
    yield from (
        f"The step `{name}` {why}. {_OTHER_MODEL}" for why, sign in _HOSTED_MODELS.items() if sign.search(written)
    )
    yield from in_env(step)
    for key in _CONCURRENT_KEYS:
        if key in step:
            yield f"act cannot run a step with `{key}`. Run the steps in order, or start a process with `&`."


def in_action(name: str, runs: Table, texts: Iterable[str]) -> Iterator[str]:
    """act reads an action's own file, so newer syntax cannot be rewritten there as it is in a workflow."""
    if runs.get("using") == "docker":
        yield f"The action {name} {_DOCKER}. Run its program in a `run` step."
    if any(str(as_table(step).get("uses")).startswith("$/") for step in as_list(runs.get("steps"))):
        yield f"act cannot run `uses: $/` within the action {name}. Write `./` or OWNER/REPO/FOLDER@REF there."
    if any(re.search(r"\bcase\s*\(", code) for text in texts for code in EXPRESSION.findall(text)):
        yield f"act cannot run `case()` within the action {name}. Write it with `&&` and `||` there."


def is_agentic(jobs: Mapping[str, Table]) -> bool:
    steps = (as_table(step) for job in jobs.values() for step in as_list(job.get("steps")))
    return "agent" in jobs and any(re.search(r"gh[-_]aw", str(step), re.IGNORECASE) for step in steps)


def why_docker(job: Table) -> str:
    """Say why a job cannot run without Docker, if that is so."""
    return next((f"has `{key}`, and so {_DOCKER}." for key in ("container", "services") if job.get(key)), "")


def in_jobs(jobs: Mapping[str, Table]) -> list[str]:
    """Refuse the jobs that need Docker only if no other job can run without them.

    Otherwise such a job fails whenever it would start, and the call ends as with any other failed job.
    """
    lost = {name for name, job in jobs.items() if why_docker(job)}
    for _ in jobs:
        for name, job in jobs.items():
            needed = lost.intersection(map(str, as_list(job.get("needs"))))
            is_read = any(f"needs.{one}.outputs" in str(job) for one in needed)
            if is_read or (needed and not _RUNS_AFTER_FAILURE.search(str(job.get("if")))):
                lost.add(name)
    if lost != jobs.keys():
        return []
    return [f"The job {name} {why} Run it without that." for name, job in jobs.items() if (why := why_docker(job))]


def missing_programs(steps: Sequence[Table]) -> Iterator[str]:
    """Name each program of GitHub's runners that a step starts, this machine lacks, and no step installs."""
    scripts = "\n".join(f"{step.get('shell', '')} \n{_without_comments(step.get('run', ''))}" for step in steps)
    actions = " ".join(str(step.get("uses", "")) for step in steps)
    for program in _PREINSTALLED:
        stem = program.removesuffix("3")
        is_started = re.search(rf"(?m)(^|[|;&]|\$\()\s*{program} ", scripts)
        is_provided = re.search(rf"\b(install|command -v|which|chmod)\b.*\b{stem}", scripts) or re.search(
            rf"(setup|install)-({stem}|node|uv|\w*conda)", actions
        )
        if is_started and not is_provided and not shutil.which(program):
            yield f"It runs `{program}`, which GitHub's runners have and this machine lacks. Install it on PATH."

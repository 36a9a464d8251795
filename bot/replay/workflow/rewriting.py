"""Makes the copies of a workflow, and of those that it calls, which act runs as GitHub would run the originals."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from bot.replay.workflow import act
from bot.replay.workflow.actions import Source, split_uses
from bot.replay.workflow.context import MISSING_VARIABLES, missing_paths
from bot.replay.workflow.expressions import UNEVALUATED, as_expression, choose, quote, replace_expressions, rewrite
from bot.replay.workflow.file import WorkflowFile
from bot.replay.workflow.obstacles import why_docker
from bot.storage.yaml import Bare, as_list, as_table, dump_yaml, read_yaml

Table = dict[str, Any]

# act takes the copies, and the actions that `$/` names, from these made-up repositories.
COPIES: Final = "paretobot/copies@replay"
OWN_REPOSITORY: Final = "paretobot/own@replay"
FIRST_COPY: Final = ".github/workflows/0.yml"
# These keys change nothing in a replay, and act rejects a whole file for their newer settings.
_IDLE_KEYS: Final = ("concurrency", "permissions", "environment", "cache-mode", "run-name", "snapshot")
_OUTSIDE_TEXT: Final = re.compile(r"\$\{\{.*\b(event|head_ref|needs|inputs|matrix|toJSON)\b", re.IGNORECASE | re.DOTALL)
_SECRET: Final = re.compile(r"(?<![\w.'-])secrets\b(?!\.GITHUB_TOKEN\b)", re.IGNORECASE)
_SHELLS: Final = {
    "": "bash -e {0}",
    "bash": "bash --noprofile --norc -e -o pipefail {0}",
    "sh": "sh -e {0}",
    "python": "python {0}",
}
_READS_A_PIPE: Final = re.compile(r"(bash|sh|python3?) ")
_HIDDEN: Final = "PARETOBOT_HIDDEN_"
# This reads the script that act wrote, and puts each hidden value in the place of its name.
_FILL_IN: Final = (
    f'script=$(<"$0"); for name in ${{!{_HIDDEN}@}}; do script=${{script//"<$name>"/"${{!name}}"}}; unset $name; done'
)


def _without(table: Table, *keys: str) -> Table:
    return {key: value for key, value in table.items() if key not in keys}


def _rewrite_all(node: Any, replacements: Mapping[str, str], key: str = "") -> Any:
    if isinstance(node, dict):
        is_data = key in ("with", "env", "outputs")  # An entry of these may be called `if`, and is no condition.
        return {name: _rewrite_all(child, replacements, "" if is_data else name) for name, child in node.items()}
    if isinstance(node, list):
        return [_rewrite_all(child, replacements) for child in node]
    return node if isinstance(node, Bare) else rewrite(node, replacements, is_condition=key == "if")


def _shell_of(*settings: Table) -> str:
    """Return the command line of the first shell that a step, its job or its workflow names."""
    step, *outer = settings
    tables = [step, *(as_table(as_table(one.get("defaults")).get("run")) for one in outer)]
    shell = next((str(table["shell"]) for table in tables if table.get("shell")), "")
    return _SHELLS.get(shell, shell)


def _hide_secrets(step: Table, job_env: Table, shell: str) -> Table:
    """Keep the secrets in a step's script off the disk, where act writes each script.

    They travel in variables, and the shell gets the finished script through a pipe. So quoting works as on GitHub.
    """
    step_env, hidden = as_table(step.get("env")), dict[str, str]()

    def hide(code: str) -> str:
        expression = f"${{{{{code}}}}}"
        variable = code.strip().removeprefix("env.") if code.strip().startswith("env.") else ""
        if not _SECRET.search(str((job_env | step_env).get(variable, code))):
            return expression
        name = f"{_HIDDEN}{len(hidden)}"
        hidden[name] = step_env.get(variable, expression)
        return f"<{name}>"

    script = replace_expressions(str(step.get("run", "")), hide)
    if not hidden or not _READS_A_PIPE.match(shell):
        return step
    start = f"{_FILL_IN}; exec " + shell.replace("{0}", '<(printf "%s\\n" "$script")')
    return step | {"run": script, "env": step_env | hidden, "shell": f"bash -c {shlex.quote(start)} {{0}}"}


def _evaluate_env_once(job: Table, paths: Mapping[str, str]) -> Table:
    """Rewrite the job's expressions, and keep act from evaluating the values of its `env` as expressions again.

    act evaluates `env` when the job starts, and the result at every step. So a value that may hold a PR's text is
    quoted, and the first pass gives back its expression. Where act reads `env` between the passes, that stands in.
    """
    env = _rewrite_all(job["env"], paths, "env")
    late = {name: text for name, text in as_table(job["env"]).items() if _OUTSIDE_TEXT.search(str(text))}
    reads = {}
    for name in late:
        reads[f"env.{name.lower()}"] = choose(
            f"env['{name}'] == {quote(env[name])}", as_expression(env[name]), f"env['{name}']"
        )
        env[name] = f"${{{{ {quote(env[name])} }}}}"
    rewritten: Table = _rewrite_all(_without(job, "env"), {**paths, **reads})
    return rewritten | {"env": env}


def _in_repository(repository: str, path: str) -> str:
    name, _, ref = repository.partition("@")
    return f"{name}/{path}".rstrip("/") + f"@{ref}"


class Copies:
    """`texts` holds each copy by its path. Without a sandbox, /tmp is the user's own, and so it is never cleared."""

    def __init__(self, workflow: WorkflowFile, sources: Mapping[str, Source], *, is_sandboxed: bool) -> None:
        self._sources = sources
        self._clears_tmp = is_sandboxed and workflow.has_several_jobs
        self._path = workflow.path.resolve().relative_to(Path.cwd().resolve()).as_posix()
        self._paths = missing_paths(self._path)
        self.originals: dict[Path, str] = {}
        self.texts: dict[str, str] = {}
        self._copy(workflow.path, OWN_REPOSITORY)

    def write(self, folder: Path) -> Path:
        for name, text in self.texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    def _copy(self, file: Path, repository: str) -> str:
        """Copy a workflow of this repository, unless that is done, and return the copy's path."""
        if file not in self.originals:
            name = self.originals[file] = f".github/workflows/{len(self.originals)}.yml"
            document = read_yaml(file)
            # Replay applies the other events' filters itself.
            triggers: Table = {
                event: _rewrite_all(as_table(settings), self._paths) if event.startswith("workflow_") else {}
                for event, settings in as_table(document.get("on")).items()
            }
            jobs = as_table(document.get("jobs"))
            jobs = {key: self._job(as_table(job), document, repository) for key, job in jobs.items()}
            copy = {"name": self._path} | _without(document, "env", *_IDLE_KEYS)
            self.texts[name] = dump_yaml(copy | {"on": triggers, "jobs": jobs})
        return self.originals[file]

    def _called(self, uses: str, repository: str) -> str:
        path = uses[2:]
        if not uses.startswith(("./", "$/")):
            repository, path = split_uses(uses)
        root = self._sources[repository].folder if repository in self._sources else None
        return _in_repository(COPIES, self._copy((root or Path()) / path, repository))

    def _steps(self, job: Table, document: Table, repository: str) -> list[Table]:
        steps = [act.CLEAR_TMP] if self._clears_tmp else []
        for step in map(as_table, as_list(job.get("steps"))):
            uses = str(step.get("uses", ""))
            own = {"uses": _in_repository(repository, uses[2:])} if uses.startswith("$/") else {}
            steps.append(_hide_secrets(step | own, as_table(job["env"]), _shell_of(step, job, document)))
        return steps

    def _job(self, original: Table, document: Table, repository: str) -> Table:
        job = _without(original, "container", "services", *_IDLE_KEYS)
        if self._clears_tmp and isinstance(job.get("strategy"), dict):
            job["strategy"] = job["strategy"] | {"max-parallel": Bare("1")}
        if "uses" in job:
            called: Table = _rewrite_all(job | {"uses": self._called(str(job["uses"]), repository)}, self._paths)
            return called
        job["runs-on"] = act.RUNNER
        job["env"] = MISSING_VARIABLES | as_table(document.get("env")) | as_table(job.get("env"))
        if reason := why_docker(original):  # The exit code says that it could not start, and so gives no verdict.
            failing = {"name": "Start the containers", "run": f"echo {shlex.quote(f'::error::It {reason}')}; exit 127"}
            job = _without(job, "defaults", "outputs") | {
                "steps": [failing | {"shell": "sh", "working-directory": "."}]
            }
        else:
            job["steps"] = self._steps(job, document, repository)
        job = _evaluate_env_once(job, self._paths)
        return job | {"outputs": {name: UNEVALUATED + text for name, text in as_table(job.get("outputs")).items()}}

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.agents import FUNCTION, actions, write_agent
from support.outside import program

from bot.agents.cache.version import Version

PYTHON = f"{sys.executable} agent.py"
READ_RULES = "return dict(action=open(os.path.join('..', 'rules' + '.txt')).read())"


@pytest.fixture(autouse=True)
def strace():
    program("strace")


def write_script(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def check_edit_is_seen(calls, agent, edit, *options):
    for answer in ("merge", "close"):
        edit(answer)
        calls(agent, *options)
        assert actions() == {answer}
        assert calls(agent, *options) == 0


@pytest.mark.parametrize("agent", [FUNCTION, PYTHON, "./tool", "sh run.sh"])
def test_a_file_outside_the_project_counts(calls, agent):
    write_agent(READ_RULES)
    write_script("tool", f"#!{sys.executable}\n{Path('agent.py').read_text()}")
    write_script("run.sh", PYTHON)
    check_edit_is_seen(calls, agent, Path("../rules.txt").write_text)


def test_a_read_counts_beside_named_paths(calls):
    write_agent(READ_RULES)
    check_edit_is_seen(calls, FUNCTION, Path("../rules.txt").write_text, "--agent-path", "agent.py")


@pytest.mark.parametrize("age", [0, 100])
def test_an_import_from_outside_the_project_counts(calls, monkeypatch, age):
    def edit(answer):
        module.write_text(f"ANSWER = {answer!r}")
        os.utime(module, (module.stat().st_mtime - age - (age and answer == "merge"),) * 2)

    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    module = Path("../lib/rules.py")
    module.parent.mkdir()
    write_agent("sys.path.insert(0, '../lib')", "import rules", "return rules.ANSWER")
    check_edit_is_seen(calls, FUNCTION, edit)


@pytest.mark.parametrize("agent", [FUNCTION, "sh run.sh"])
def test_a_file_that_run_wrote_counts(calls, agent):
    def edit(answer):
        calls("builtin:always-merge")
        Path("old.jsonl").write_text(Path("p.jsonl").read_text().replace('"merge"', f'"{answer}"'))

    write_agent("return json.loads(open('old.jsonl').readline())['action']")
    write_script("run.sh", """echo "{$(grep -o -m 1 '"action":"[a-z]*"' old.jsonl)}" """)
    check_edit_is_seen(calls, agent, edit)


def test_an_agent_that_reads_its_last_output_is_asked_anew(calls):
    write_agent("return 'close' if os.path.exists('p.jsonl') else 'merge'")
    calls(FUNCTION)
    calls(FUNCTION)
    assert actions() == {"close"}


@pytest.mark.parametrize(
    "test",
    [
        "os.path.exists('../extra/strict.py')",
        "__import__('pathlib').Path('../extra/strict.py').is_file()",
        "__import__('glob').glob('../extra/*.py')",
        "sys.path.append('../extra') or __import__('importlib.util').util.find_spec('strict')",
    ],
)
def test_a_file_that_appears_counts(calls, test):
    Path("../extra").mkdir()
    write_agent(f"return 'close' if ({test}) else 'merge'")
    check_edit_is_seen(calls, FUNCTION, lambda answer: answer == "close" and Path("../extra/strict.py").touch())


def test_a_database_counts(calls):
    def edit(answer):
        with closing(sqlite3.connect("../rules.db")) as database:
            database.executescript(f"drop table if exists rules; create table rules as select '{answer}'")

    write_agent("import sqlite3", "return sqlite3.connect('../rules.db').execute('select * from rules').fetchone()[0]")
    check_edit_is_seen(calls, FUNCTION, edit)


def test_a_file_that_is_named_to_another_program_counts(calls):
    write_agent("return os.popen('cat ../rules.txt').read()")
    check_edit_is_seen(calls, FUNCTION, Path("../rules.txt").write_text)


OTHER_LANGUAGES = {
    "sh": ("agent.sh", 'cat "$(dirname "$0")/../config/rules.json"'),
    "bash": ("agent.sh", "cat ../config/rul*.json"),
    "perl": ("agent.pl", 'open(my $file, "<", "../config/rules.json"); print <$file>;'),
    "node": ("agent.js", "console.log(require('fs').readFileSync(['..', 'config/rules.json'].join('/'), 'utf8'))"),
}


@pytest.mark.slow
@pytest.mark.parametrize("command", OTHER_LANGUAGES)
def test_a_file_that_another_language_reads_counts(calls, command):
    name, code = OTHER_LANGUAGES[command]
    write_script(name, code)
    agent = f"{program(command.split()[0])} {name}"
    rules = Path("../config/rules.json")
    rules.parent.mkdir()
    check_edit_is_seen(calls, agent, lambda answer: rules.write_text(json.dumps({"action": answer})))


def test_a_folder_that_a_script_names_counts(calls):
    Path("../lib").mkdir()
    write_agent("import rules", "return dict(action=rules.ANSWER)")
    write_script("run.sh", f"PYTHONPATH=../lib {sys.executable} -B agent.py")
    check_edit_is_seen(calls, "sh run.sh", lambda answer: Path("../lib/rules.py").write_text(f"ANSWER = {answer!r}"))


@pytest.mark.parametrize(
    "work",
    [
        "print(1, file=open('agent.log', 'a')); open('agent.log').read()",
        "print(1, file=open('../trace.txt', 'a')); open('../trace.txt').read()",
        "import tempfile; file = tempfile.NamedTemporaryFile(); open(file.name).read()",
        "import tempfile; own = tempfile.TemporaryDirectory(); open(own.name + '/a', 'w+'); os.listdir(own.name)",
        "os.makedirs('../state', exist_ok=True); os.listdir('../state'); open(f'../state/{task[\"number\"]}', 'w')",
        "open('/proc/self/status').read() if os.path.exists('/proc') else None",
    ],
)
@pytest.mark.parametrize("agent", [FUNCTION, PYTHON])
def test_an_agents_own_files_are_no_edit(calls, agent, work):
    write_agent(work, "return dict(action='merge')")
    calls(agent)
    assert calls(agent) == 0


def test_a_scripts_own_files_are_no_edit(calls):
    write_agent("open(sys.argv[1]).read()", "return dict(action='merge')")
    write_script("run.sh", f"date +%N >> ../trace.txt; task=$(mktemp); cat > $task; {PYTHON} $task < $task; rm $task")
    calls("sh run.sh")
    assert calls("sh run.sh") == 0


def test_an_edit_to_a_file_that_the_agent_also_writes_counts(calls):
    write_agent("print(file=open('../rules.txt', 'a'))", "return open('../rules.txt').read().strip()")
    check_edit_is_seen(calls, FUNCTION, Path("../rules.txt").write_text)


def test_answers_are_not_kept_if_a_read_file_is_edited_during_the_run(run, monkeypatch):
    Path("../rules.txt").write_text("merge")
    write_agent(READ_RULES)
    with monkeypatch.context() as patch:
        patch.setattr(Version, "stamp", lambda *_: Path("../rules.txt").write_text("close"))
        assert "rules.txt changed while the agent ran" in run(FUNCTION, "--shard", "1/30", "--jobs", "1")
    Path("../rules.txt").write_text("merge")
    run(FUNCTION, "--shard", "1/30")
    assert actions() == {"merge"}


def test_a_file_that_only_a_late_call_reads_counts(run):
    write_script("run.sh", """grep -q '"number":[0-9],' || exec cat ../rules.json; echo '{"action": "hold"}'""")
    for answer in ("merge", "close"):
        Path("../rules.json").write_text(json.dumps({"action": answer}))
        run("sh run.sh", "--jobs", "1")
        assert actions() == {"hold", answer}


def test_without_strace_the_run_says_what_counts(run, monkeypatch):
    monkeypatch.setattr("bot.agents.kinds.local.can_trace", lambda: False)
    write_agent("return 'merge'")
    assert "only a change to its project" in " ".join(run(FUNCTION, "--shard", "1/30").split())


def test_eval_runs_again_only_when_a_read_file_changes(cli, synthetic):
    def count_calls():
        cli("eval", synthetic, "--agent", FUNCTION)
        return len(Path("../calls.txt").read_text())

    write_agent("print(file=open('../calls.txt', 'a'))", READ_RULES)
    Path("../rules.txt").write_text("merge")
    tasks = count_calls()
    assert count_calls() == tasks
    Path("../rules.txt").write_text("close")
    assert count_calls() == 2 * tasks

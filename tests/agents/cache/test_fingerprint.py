import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.agents import FUNCTION, actions, entries, write_agent

EDITS = {
    "an imported module": lambda monkeypatch: Path("lib/rules.py").write_text("ANSWER = 'close'"),
    "a new file": lambda monkeypatch: Path("prompt.md").write_text("Be strict."),
    "a .env file": lambda monkeypatch: Path(".env").write_text("MODEL=other"),
    "an ignored file": lambda monkeypatch: Path("local.yml").write_text("strict: true"),
    "a user's own proposals": lambda monkeypatch: Path("examples.jsonl").write_text('{"pr":1,"action":"close"}'),
    "MAX_TOKEN": lambda monkeypatch: monkeypatch.setenv("MAX_TOKEN", "5"),
    "FIRST_PASS_MODEL": lambda monkeypatch: monkeypatch.setenv("FIRST_PASS_MODEL", "a-model-with-a-long-name"),
    "TEMP": lambda monkeypatch: monkeypatch.setenv("TEMP", "0.7"),
}


@pytest.fixture(params=["in git", "outside git"])
def project(request):
    if request.param == "in git":
        subprocess.run(["git", "init", "-q"], check=True)
        Path(".gitignore").write_text(".env\nlocal.yml\n")
    Path("lib").mkdir()
    Path("lib/rules.py").write_text("ANSWER = 'merge'")
    write_agent("from lib.rules import ANSWER", "return ANSWER")


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_misses_the_cache(calls, project, monkeypatch, edit):
    tasks = calls(FUNCTION)
    EDITS[edit](monkeypatch)
    assert calls(FUNCTION) == tasks


def test_a_rotated_key_is_no_edit(calls, project, monkeypatch):
    calls(FUNCTION)
    first = entries()
    monkeypatch.setenv("OPENAI_API_KEY", "rotated")
    assert calls(FUNCTION) == 0
    assert entries() == first


def test_saved_reports_are_no_edit(run, calls, cli, synthetic):
    write_agent("return 'merge'")
    run(FUNCTION)
    Path("p.jsonl").rename("old.jsonl")
    Path("score.json").write_text(cli("score", synthetic, "old.jsonl", "--out", "r.json", "--format", "json").stdout)
    for command in (["compare", "r.json"], ["leaderboard"]):
        for name in ("json", "markdown", "html"):
            Path(f"{command[0]}.{name}").write_text(cli(*command, "r.json", "--format", name).stdout)
    assert calls(FUNCTION) == 0


def test_a_cache_beside_the_agent_is_no_edit(calls, project):
    calls(FUNCTION, "--cache-dir", ".")
    assert calls(FUNCTION, "--cache-dir", ".") == 0


def test_agent_path_narrows_what_counts(calls):
    Path("prompts").mkdir()
    write_agent("return 'merge'")
    tasks = calls(FUNCTION, "--agent-path", "prompts")
    Path("README.md").write_text("unrelated")
    assert calls(FUNCTION, "--agent-path", "prompts") == 0
    write_agent("return 'close'")
    assert calls(FUNCTION, "--agent-path", "prompts") == tasks


@pytest.mark.parametrize("module", ["rules.py", "../elsewhere/rules.py"])
def test_edits_are_seen_wherever_the_cache_the_environment_or_the_imports_are(calls, monkeypatch, tmp_path, module):
    Path("pyvenv.cfg").touch()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "elsewhere"))
    write_agent("import rules", "return rules.ANSWER")
    for answer in ("merge", "close"):
        Path(module).write_text(f"ANSWER = {answer!r}")
        calls(FUNCTION, "--cache-dir", ".")
        assert actions() == {answer}


def test_a_forks_empty_key_hits_the_bases_cache(calls, monkeypatch):
    write_agent("return 'merge'")
    monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key")
    calls(FUNCTION)
    monkeypatch.setenv("OPENAI_API_KEY", "")
    assert calls(FUNCTION) == 0


def test_a_sessions_variable_is_withheld_and_does_not_count(calls, monkeypatch):
    write_agent("return 'close' if 'INVOCATION_ID' in os.environ else 'merge'")
    monkeypatch.setenv("INVOCATION_ID", "1")
    calls(FUNCTION)
    assert actions() == {"merge"}
    monkeypatch.setenv("INVOCATION_ID", "2")
    assert calls(FUNCTION) == 0


def test_an_edit_of_the_same_size_and_second_is_run(calls, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    moment = time.time() + 60  # This stays recent however slow the test is.
    for answer in ("merge", "close"):
        write_agent(f"return {answer!r}")
        os.utime("agent.py", (moment, moment))
        calls(FUNCTION)
    assert actions() == {"close"}


def test_a_package_in_the_agents_own_environment_counts(calls):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    (packages,) = Path("env/lib").glob("*/site-packages")
    (packages / "rules-1.dist-info").mkdir()
    (packages / "rules-1.dist-info/RECORD").write_text("rules.py,sha256=a,1")
    write_agent("return dict(action='merge')")
    tasks = calls("env/bin/python agent.py")
    assert calls("env/bin/python agent.py") == 0
    (packages / "rules-1.dist-info/RECORD").write_text("rules.py,sha256=b,1")
    assert calls("env/bin/python agent.py") == tasks


def test_the_source_of_an_editable_install_counts(calls, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    (packages,) = Path("env/lib").glob("*/site-packages")
    source = tmp_path / "rules"
    source.mkdir()
    (packages / "rules-1.dist-info").mkdir()
    origin = {"url": source.as_uri(), "dir_info": {"editable": True}}
    (packages / "rules-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    write_agent("return dict(action='merge')")
    tasks = calls("env/bin/python agent.py")
    assert calls("env/bin/python agent.py") == 0
    (source / "rules.txt").touch()  # The agent's Python does not open it, so only the fingerprint can notice.
    assert calls("env/bin/python agent.py") == tasks

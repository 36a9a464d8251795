"""`run --reuse` on a machine that has no cache."""

import shutil
from pathlib import Path

import msgspec
import pytest
from support.outside import program

from bot.formats.proposals import Proposal
from bot.runs.evaluate import evaluate


@pytest.fixture
def run(cli, synthetic, tmp_path, monkeypatch):
    """Each run starts without a cache, and takes the answers of the one before."""
    Path("agent.py").write_text("def triage(task): return {'action': open('action.txt').read()}")
    Path("action.txt").write_text("merge")
    earlier, out, cache = (tmp_path / name for name in ("earlier.json", "out.jsonl", "answers"))
    earlier.write_text("[]")
    monkeypatch.setenv("MODEL_LOGIN", "made-up")

    def run(*options):
        agent = ["--agent", "python:agent:triage", "--agent-path", "agent.py", "--secret", "MODEL_LOGIN"]
        said = cli("run", synthetic, *agent, *options, "--reuse", earlier, "--out", out, "--cache-dir", cache).stderr
        answers = msgspec.to_builtins(evaluate(synthetic, [out], None).every_pr())
        earlier.write_bytes(msgspec.json.encode(msgspec.convert(answers, list[Proposal])))
        shutil.rmtree(cache)
        return said

    return run


def test_an_unchanged_agent_is_not_called_even_without_its_secret(run, monkeypatch):
    run("--agent-path", "action.txt")
    Path("README.md").write_text("Unrelated.")
    monkeypatch.setenv("MODEL_LOGIN", "")
    assert " 0 calls" in run("--agent-path", "action.txt")


def test_a_changed_agent_is_asked_again(run):
    run("--agent-path", "action.txt")
    Path("action.txt").write_text("close")
    assert " 0 from the cache" in run("--agent-path", "action.txt")


def test_a_file_that_the_agent_read_beyond_its_paths_is_kept_with_the_baseline(run):
    program("strace")
    run()
    assert " 0 calls" in run()
    Path("action.txt").write_text("close")
    assert " 0 from the cache" in run()


def test_a_secret_that_is_a_setting_is_part_of_the_agent(run, monkeypatch):
    run()
    monkeypatch.setenv("MODEL_LOGIN", "another")
    assert " 0 from the cache" in run()

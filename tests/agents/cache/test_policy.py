import os
from pathlib import Path

import pytest
from support.agents import FUNCTION, actions, write_agent

REMOTE = """echo '{"action": "merge"}'"""


def test_an_agent_that_cannot_be_seen_is_asked_anew(calls):
    tasks = calls(REMOTE)
    assert calls(REMOTE) == tasks


def test_an_agent_that_cannot_be_seen_is_reused_under_the_same_key(calls):
    tasks = calls(REMOTE, "--cache-key", "a")
    assert calls(REMOTE, "--cache-key", "a") == 0
    assert calls(REMOTE, "--cache-key", "b") == tasks


def test_the_edit_that_caused_a_miss_is_named(run):
    write_agent("return 'merge'")
    run(FUNCTION)
    Path("notes.txt").touch()
    assert "last run: notes.txt" in run(FUNCTION)


def test_answers_of_an_agent_that_was_edited_during_the_run_are_not_kept(calls, tmp_path):
    trigger = tmp_path / "edit-now"
    write_agent(
        f"if os.path.exists('{trigger}'): open('answer.txt', 'w').write('close')", "return open('answer.txt').read()"
    )
    Path("answer.txt").write_text("merge")
    trigger.touch()
    tasks = calls(FUNCTION, "--jobs", "1")
    trigger.unlink()
    Path("answer.txt").write_text("merge")
    assert calls(FUNCTION) == tasks
    assert actions() == {"merge"}


def test_fresh_answers_replace_the_old(calls, tmp_path):
    service = tmp_path / "service"
    service.mkdir()  # A link that leads nowhere has no content to check, so it stands for a remote service.
    write_agent(f"return os.readlink('{service}/answer')")
    for answer, options in (("merge", ()), ("close", ("--fresh",)), ("hold", ())):
        (service / "answer").unlink(missing_ok=True)
        (service / "answer").symlink_to(answer)
        calls(FUNCTION, *options)
    assert actions() == {"close"}


def test_a_fixed_remote_agent_is_asked_anew(run, tmp_path):
    fixed = tmp_path / "fixed"
    # Until it is fixed, this answers only the PRs whose number has one digit.
    remote = f"""sh -c 'grep -q "number.:.," || test -e {fixed} && echo {{\\"action\\":\\"merge\\"}}'"""
    run(remote, "--jobs", "1", code=3)
    fixed.touch()
    assert ", 0 from the cache" in run(remote)


def test_a_failed_write_loses_no_answer(cli, calls, synthetic):
    write_agent("return 'merge'")
    cli("run", synthetic, "--agent", FUNCTION, "--shard", "1/10", "--out", "/dev/full", code=2)
    assert calls(FUNCTION) == 0


@pytest.fixture
def install_triager(tmp_path, monkeypatch):
    """Put a program on PATH, outside the project, that runs the given shell code."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    Path("triage.yml").touch()

    def install(code):
        (tmp_path / "bin/triager").write_text(f"#!/bin/sh\n{code}\n")
        (tmp_path / "bin/triager").chmod(0o755)

    return install


def test_a_program_on_the_path_is_not_seen_through_the_file_that_it_is_given(calls, install_triager):
    install_triager(REMOTE)
    tasks = calls("triager --config triage.yml")
    assert calls("triager --config triage.yml") == tasks


@pytest.mark.parametrize("options", [("--cache-key", "a"), ("--agent-path", "triage.yml")])
def test_a_replaced_program_is_asked_anew_under_any_option(calls, install_triager, options):
    install_triager(REMOTE)
    calls("triager --config triage.yml", *options)
    assert calls("triager --config triage.yml", *options) == 0
    install_triager(REMOTE.replace("merge", "close"))
    calls("triager --config triage.yml", *options)
    assert actions() == {"close"}


def test_files_count_beside_a_cache_key(calls):
    tasks = calls(REMOTE, "--cache-key", "a")
    Path("Makefile").touch()
    assert calls(REMOTE, "--cache-key", "a") == tasks


@pytest.mark.parametrize("options", [(), ("--fresh",)])
def test_a_cancelled_run_of_an_unseen_agent_is_not_resumed(run, calls, install_triager, monkeypatch, options):
    def cancel(*arguments, **options):
        raise KeyboardInterrupt

    install_triager("sh answer.sh")
    Path("answer.sh").write_text(REMOTE)
    with monkeypatch.context() as patch:
        patch.setattr("bot.runs.propose.write_proposals", cancel)
        run("triager", "--shard", "1/10", *options, code=130)
    Path("answer.sh").write_text(REMOTE.replace("merge", "close"))
    calls("triager", *options)
    assert actions() == {"close"}


def test_two_checkouts_share_no_answers(calls, tmp_path, monkeypatch):
    write_agent("return 'merge'")
    tasks = calls(FUNCTION)
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    write_agent("return 'merge'")
    assert calls(FUNCTION) == tasks


def test_fresh_answers_replace_the_old_repeats_too(calls):
    write_agent("return 'merge'")
    calls(FUNCTION, "--repeats", "3")
    tasks = calls(FUNCTION, "--fresh")
    assert calls(FUNCTION, "--repeats", "3") == 2 * tasks


def test_a_project_with_too_many_files_is_reused_only_under_a_key(calls, monkeypatch):
    monkeypatch.setattr("bot.agents.cache.fingerprint._MAX_FILES", 1)
    write_agent("return 'merge'")
    Path("other").touch()
    tasks = calls(FUNCTION)
    assert calls(FUNCTION) == tasks
    calls(FUNCTION, "--cache-key", "a")
    assert calls(FUNCTION, "--cache-key", "a") == 0


@pytest.mark.parametrize(("agent", "code"), [("false", 3), ("no-such-program", 2)])
def test_a_failed_run_leaves_no_old_proposals_to_score(run, cli, synthetic, agent, code):
    run("builtin:always-merge")
    old = Path("p.jsonl").read_text()
    run(agent, code=code)
    assert "proposals are old" in cli("score", synthetic, "p.jsonl", code=2).stderr
    assert Path("p.jsonl").read_text().startswith(old)

from pathlib import Path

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
    write_agent(f"return open('{service}').read()")
    for answer, options in (("merge", ()), ("close", ("--fresh",)), ("hold", ())):
        service.write_text(answer)
        calls(FUNCTION, *options)
    assert actions() == {"close"}


def test_a_mended_remote_agent_is_asked_anew(run, tmp_path):
    mended = tmp_path / "mended"
    # Until it is mended, this answers only the PRs whose number has one digit.
    remote = f"""sh -c 'grep -q "number.:.," || test -e {mended} && echo {{\\"action\\":\\"merge\\"}}'"""
    run(remote, "--jobs", "1", code=3)
    mended.touch()
    assert ", 0 from the cache" in run(remote)


def test_a_failed_write_loses_no_answer(cli, calls, synthetic):
    Path("file").touch()
    cli("run", synthetic, "--agent", REMOTE, "--shard", "1/10", "--out", "file/p.jsonl", code=2)
    assert calls(REMOTE) == 0

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.agents import FUNCTION, entries, write_agent
from support.outside import PARETOBOT
from support.serving import wait_for


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_an_interrupted_run_resumes(synthetic, tmp_path, stop, code):
    gate, waiting = tmp_path / "gate", tmp_path / "waiting"
    write_agent(
        f"while task['number'] > 20 and not os.access('{gate}', os.F_OK): open('{waiting}', 'w'); time.sleep(0.02)",
        "return 'merge'",
    )
    command = [PARETOBOT, "run", synthetic, "--agent", FUNCTION, "--out", "p.jsonl", "--jobs", "1"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as first:
        wait_for(waiting.exists)
        first.send_signal(stop)
    gate.touch()
    assert first.returncode == code
    assert not Path("p.jsonl").exists()
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert f"{sum(entry['pr'] <= 20 for entry in entries())} from the cache" in said


@pytest.mark.parametrize(("idle_days", "is_kept"), [(29, True), (31, False)])
def test_answers_are_deleted_after_thirty_days_without_use(calls, tmp_path, idle_days, is_kept):
    write_agent("return 'merge'")
    tasks = calls(FUNCTION, "--cache-dir", tmp_path / "kept")
    (answers,) = (tmp_path / "kept").glob("answers-*")
    last_use = time.time() - idle_days * 24 * 3600
    os.utime(answers, (last_use, last_use))
    assert calls(FUNCTION, "--cache-dir", tmp_path / "kept") == (0 if is_kept else tasks)


def test_fewer_repeats_reuse_the_first_answers(calls):
    write_agent("return 'merge'")
    assert calls(FUNCTION, "--repeats", "3") == 3 * len(entries())
    assert calls(FUNCTION, "--repeats", "2") == 0
    assert entries()[0]["paretobot"]["call"]["votes"] == ["merge", "merge"]

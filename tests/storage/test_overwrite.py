import json
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.json import encode
from support.builders import truth_of, write_answers
from support.outside import PARETOBOT, ROOT

from bot.errors import InputError
from bot.storage.benchmark import check_benchmark_output, read_snapshot, read_truth, write_benchmark
from bot.storage.overwrite import check_output

REFUSAL = "not an earlier output of this command"
RUN = ("run", "--agent", "builtin:always-merge")


def users_file(name, text="mine"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("text", ["notes", '{"pr": 1, "action": "merge"}\n', '[{"pr": 1, "action": "merge"}]'])
def test_run_keeps_a_file_that_it_did_not_write(cli, synthetic, text):
    out = users_file("p", text)
    assert REFUSAL in cli(*RUN, synthetic, "--out", out, code=2).stderr
    assert out.read_text() == text


def test_run_refuses_before_it_starts_the_agent(cli, synthetic):
    cli("run", synthetic, "--agent", "touch called", "--out", users_file("p"), code=2)
    assert not Path("called").exists()


def test_run_replaces_an_empty_file_and_then_its_own_output(cli, synthetic):
    cli(*RUN, synthetic, "--out", users_file("p", ""))
    cli(*RUN, synthetic, "--out", "p")


def test_score_keeps_the_snapshot_beside_a_bare_truth(cli, synthetic):
    answers = write_answers(Path("p"), ["merge"] * 9)
    outcome = cli("score", synthetic / "truth.json", answers, "--out", synthetic / "snapshot.json", code=2)
    assert REFUSAL in outcome.stderr


@pytest.mark.parametrize("name", ["snapshot", "truth", "result"])
def test_what_the_first_release_wrote_may_be_replaced(name):
    check_output(Path(shutil.copy(ROOT / f"tests/formats/1/{name}.json", "old")), name)


def test_an_empty_input_is_not_replaced():
    with pytest.raises(InputError, match="overwrite an input"):
        check_output(users_file("p", ""), "result", [Path("p")])


def test_an_empty_diff_of_the_benchmark_is_not_replaced():
    with pytest.raises(InputError, match="overwrite an input"):
        check_output(users_file("diffs/1.diff", ""), "result", [Path("diffs")])


def test_a_path_below_a_file_is_refused():
    with pytest.raises(InputError, match="is not a folder"):
        check_output(users_file("notes") / "r.json", "result")


@pytest.mark.parametrize("name", ["truth.json", "snapshot.json", "diffs/1.diff", "diffs/.gitattributes"])
def test_a_benchmark_does_not_replace_a_users_file(name):
    users_file(name)
    with pytest.raises(InputError, match=REFUSAL):
        check_benchmark_output(Path(), with_diffs=True)


def test_a_benchmark_does_not_replace_a_truth_made_by_hand():
    users_file("truth.json", json.dumps({"schemaVersion": 1, "snapshotRef": "a" * 64, "truths": []}))
    with pytest.raises(InputError, match=REFUSAL):
        check_benchmark_output(Path(), with_diffs=False)


def test_a_reformatted_benchmark_may_be_replaced(synthetic):
    for path in synthetic.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True))
    check_benchmark_output(synthetic, with_diffs=True)


def test_a_benchmark_without_diffs_keeps_the_users_diffs(synthetic):
    users_file("diffs/.gitattributes")
    diff = users_file("diffs/1.diff")
    write_benchmark(Path(), read_snapshot(synthetic), read_truth(synthetic), {})
    assert diff.exists()


def test_snapshot_refuses_before_it_reads_the_history(cli):
    users_file("f/truth.json")
    assert REFUSAL in cli("snapshot", "o/r", "--archive", "missing", "--out", "f", code=2).stderr


def test_the_demo_writes_nothing_beside_a_users_report(cli):
    report = users_file("report.html")
    cli("demo", "--out", ".", code=2)
    assert list(Path().iterdir()) == [report]


def test_the_demo_keeps_a_real_result(cli):
    shutil.copy(ROOT / "tests/formats/1/result.json", "baseline.json")
    assert REFUSAL in cli("demo", "--out", ".", code=2).stderr


def test_the_demo_replaces_an_earlier_demo(cli):
    cli("demo")
    cli("demo")


def test_trend_keeps_a_file_that_is_no_badge(cli, github):
    assert REFUSAL in cli("trend", "o/r", "--badge", users_file("README.md"), code=2).stderr


def test_an_earlier_badge_may_be_replaced():
    check_output(users_file("badge.json", '{"schemaVersion":1,"label":"paretobot","message":"50%"}'), "badge")


def test_shards_append_to_a_redirected_standard_output(cli, synthetic):
    for shard in ("1/2", "2/2"):
        with Path("all.jsonl").open("ab") as file:
            command = [PARETOBOT, *RUN, synthetic, "--shard", shard, "--out", "/dev/stdout"]
            subprocess.run(command, stdout=file, check=True)
    assert len(Path("all.jsonl").read_text().splitlines()) == len(read_snapshot(synthetic).tasks)
    cli("score", synthetic, "all.jsonl")


def test_a_device_is_written_in_place(cli):
    Path("truth.json").write_bytes(encode(truth_of(["merge"])))
    cli("score", "truth.json", write_answers(Path("p"), ["merge"]), "--out", "/dev/null")

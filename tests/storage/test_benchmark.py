import json
from hashlib import sha256
from pathlib import Path

import pytest
from msgspec.json import encode
from support.builders import truth_of, write_answers

from bot.errors import InputError
from bot.storage.benchmark import is_benchmark_file, read_snapshot, read_truth


@pytest.fixture
def document(synthetic):
    return json.loads((synthetic / "snapshot.json").read_text())


def save(document):
    Path("snapshot.json").write_text(json.dumps(document))
    return Path()


def documented_checksum(document):
    content = {key: value for key, value in document.items() if key != "snapshotChecksum"}
    return sha256(json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()


def test_a_new_snapshot_has_the_documented_checksum(document):
    assert document["snapshotChecksum"] == documented_checksum(document)


def test_a_reformatted_snapshot_is_accepted(synthetic, document):
    Path("snapshot.json").write_text("\ufeff" + json.dumps(document, indent=1, sort_keys=True), newline="\r\n")
    assert read_snapshot(Path()) == read_snapshot(synthetic)


def test_score_refuses_an_edited_snapshot(cli, synthetic, document):
    document["tasks"][0]["title"] = "Merge me"
    (synthetic / "snapshot.json").write_text(json.dumps(document))
    assert "was edited" in cli("score", synthetic, write_answers(Path("p"), ["merge"] * 9), code=2).stderr


def test_a_key_added_to_every_task_is_refused_without_a_new_checksum(document):
    for task in document["tasks"]:
        task["milestone"] = "v2"
    with pytest.raises(InputError, match="was edited"):
        read_snapshot(save(document))


def test_a_key_added_at_the_top_is_refused_without_a_new_checksum(document):
    document["note"] = "added"
    with pytest.raises(InputError, match="was edited"):
        read_snapshot(save(document))


def test_a_key_added_to_every_task_is_accepted_with_a_new_checksum(synthetic, document):
    for task in document["tasks"]:
        task["milestone"] = {"title": "変更", "number": 2}
    document["snapshotChecksum"] = documented_checksum(document)
    assert read_snapshot(save(document)).tasks == read_snapshot(synthetic).tasks


@pytest.mark.parametrize("actions", [[], [None]])
def test_a_benchmark_with_no_settled_pr_is_refused(actions):
    Path("truth.json").write_bytes(encode(truth_of(actions)))
    with pytest.raises(InputError, match="the benchmark is empty"):
        read_truth(Path("truth.json"))


def test_a_pr_listed_twice_in_the_truth_is_refused(cli):
    truth = truth_of(["merge"])
    truth.truths *= 2
    Path("truth.json").write_bytes(encode(truth))
    assert "twice" in cli("score", "truth.json", write_answers(Path("p"), ["merge"]), code=2).stderr


@pytest.mark.parametrize("path", ["snapshot.json", "truth.json", "diffs/12.diff", "diffs/.gitattributes"])
def test_what_snapshot_writes_is_a_benchmark_file(path):
    assert is_benchmark_file(path)


@pytest.mark.parametrize("path", ["agent.py", "diffs/agent.diff", "old/truth.json", "truth.json.py"])
def test_anything_else_is_not_a_benchmark_file(path):
    assert not is_benchmark_file(path)

"""Proposals files as people save them, and bad ones."""

import json
from pathlib import Path

import pytest
from msgspec.json import encode
from support.builders import full_entry, truth_of, write_lines
from support.outside import shared

from bot.errors import InputError
from bot.formats.proposals import Origin, Proposal
from bot.storage.proposals.files import ProposalReader, write_proposals

CLEAN = '{"pr": 1, "action": "merge"}\n{"pr": 2, "action": "request_changes"}\n'


@pytest.fixture(autouse=True)
def truth(isolated):
    Path("truth.json").write_bytes(encode(truth_of(["merge", "request_changes", "close"])))


@pytest.fixture
def score(cli):
    def run(text, *options, code=0):
        Path("p.jsonl").write_bytes(text if isinstance(text, bytes) else text.encode())
        outcome = cli("score", "truth.json", "p.jsonl", "--format", "json", "--out", "r.json", *options, code=code)
        assert Path("r.json").exists() == (code == 0)
        return outcome.stderr if code else json.loads(outcome.stdout)

    return run


def lines(*entries):
    return "\n".join(map(json.dumps, entries))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n \n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.rstrip(),
        "\ufeff\n" + json.dumps([json.loads(line) for line in CLEAN.splitlines()], indent=2),
        lines({"pr": "1", "action": " MERGE"}, {"pr": "#2", "action": "Request Changes", "other": [1]}),
        lines({"pr": "Acme/Widgets#1", "action": "merge", "error": None}, {"pr": 2, "action": "request-changes"}),
        lines(full_entry(1), {"pr": "https://github.com/acme/widgets/pull/2/files", "action": "request_changes"}),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(score, text):
    assert score(text) == score(CLEAN)


def test_another_repositorys_pr_is_unscorable(score):
    report = score(CLEAN + lines({"pr": "other/repo#3", "action": "close"}))
    assert report["coverage"]["decided"] == 2
    assert report["coverage"]["unscorableProposals"] == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN + '\n{"pr": 3, "action": "approve"}', "p.jsonl:4: `action`: 'approve' is unknown"),
        (
            '[\n{"pr": 1, "action": "merge"},\n{"pr": true, "action": "merge"}\n]',
            "p.jsonl:3: Expected `int | float | str`",
        ),
        ('[\n{"pr": 1, "action": "merge"},\n]', "p.jsonl:3: JSON is malformed"),
        (f"```json\n{CLEAN}```", "p.jsonl:1: JSON is malformed: invalid character at '```json'; remove the Markdown"),
        ("{'pr': 1}", "JSON needs double quotes"),
        ('{"pr": 1}', "`action`: missing"),
        ('{"action": "merge"}', "missing required field `pr`"),
        ('{"pr": "one", "action": "merge"}', "`pr`: cannot read 'one'"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (b'{"pr": 1, "action": "merge", "reason": "caf\xe9"}', "save it as UTF-8"),
        (lines(full_entry(1, ref="cd" * 32)), "p.jsonl:1: `snapshotRef`"),
        (lines(full_entry(1), full_entry(2, subject="b")), "p.jsonl:2: `subject.id`: two agents"),
        ('{"pr": 77, "action": "merge"}', "no proposal for any"),
        ("", "no proposal for any"),
        (CLEAN + '{"pr": 3, "error": "timed out"}', "1 of 3 calls failed"),
        ('{"pr": 1, "action": "merge", "paretobot": {"shard": [1, 3]}}', "Missing shard 2/3, 3/3"),
        ('{"pr": 1, "action": "merge", "x": ' + "[" * 200_000 + "]" * 200_000 + "}", "nested too deeply"),
        ('{"pr": 1, "reason": "' + "x" * 2**20 + '"}', "over 1 MiB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_bad_proposals_name_the_place_and_the_cause(score, text, said):
    assert said in score(text, code=2)


def test_the_first_twenty_bad_lines_come_at_once(score):
    assert score("nonsense\n" * 50, code=2).count("p.jsonl:") == 20


def test_the_reference_vectors(cli):
    vectors = [json.loads(line) for line in shared("vectors/proposals.jsonl").read_text().splitlines()]
    for vector in vectors:
        path = write_lines(Path("p.jsonl"), [vector["proposal"]])
        said = cli("validate", path, code=0 if vector["valid"] else 2).stderr
        assert vector["valid"] or any(field.split(".")[-1] in said for field in vector["errorPaths"]), said
    assert vectors


def test_the_entries_name_the_agent(score):
    assert score(lines(full_entry(1, subject="theirs")))["subjectId"] == "theirs"


def test_the_option_names_the_agent_whatever_the_entries_say(score):
    assert score(lines(full_entry(1, subject="theirs")), "--agent-id", "mine")["subjectId"] == "mine"


def test_swapped_arguments_are_recognised(cli):
    Path("p.jsonl").write_text(CLEAN)
    assert "a proposals file, not a truth" in cli("score", "p.jsonl", "truth.json", code=2).stderr
    assert "a truth file, not a proposals" in cli("score", "truth.json", "truth.json", code=2).stderr


def test_labels_and_confidence_reach_the_result(score):
    score(lines({"pr": 1, "action": "abstain", "labels": ["bug"], "confidence": 0}))
    unit = json.loads(Path("r.json").read_text())["units"][0]
    assert unit["labels"] == ["bug"]
    assert unit["confidence"] == 0


@pytest.mark.parametrize(
    ("fields", "fix"),
    [
        ({"confidence": 90}, "write 90% as 0.9"),
        ({"confidence": "0.9"}, "without quotes"),
        ({"confidence": float("nan")}, "write null for NaN"),
        ({"labels": "bug"}, "not a list"),
        ({"labels": [" "]}, "blank or not text"),
        ({"labels": ["x" * 101]}, "at most 100"),
        ({"labels": list("abcdefghijklmnopqrstu")}, "at most 20"),
    ],
)
def test_bad_labels_or_confidence_name_the_fix(score, fields, fix):
    assert fix in score(lines({"pr": 1, "action": "merge", **fields}), code=2)


@pytest.mark.parametrize("between", ["\n", "\r\n\r\n", ""])
def test_pretty_printed_objects_may_follow_one_another(score, between):
    pretty = [json.dumps(json.loads(line), indent=2) for line in CLEAN.splitlines()]
    assert score(between.join(pretty)) == score(CLEAN)


def test_a_whole_float_and_a_false_error_are_read(score):
    assert score(CLEAN.replace('"pr": 1', '"error": false, "pr": 1.0')) == score(CLEAN)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"pr": 1.5, "action": "merge"}', "`pr`: cannot read '1.5'"),
        ('{"pr":{"0":1},"action":{"0":"merge"}}', 'orient="records"'),
        ('{"pr": 1, "action": "merge", "reason": "\\ud83d"}', "lone surrogate"),
        ('{"pr": 1, "action": "merge", "reason": "a \\ude00 and more"}', "lone surrogate"),
        ('{"pr": 1, "action": "merge", "reason": "a \\ud83d and more"}', "lone surrogate"),
        (CLEAN + '{\n  "pr": 3,\n  "action": merge\n}', "p.jsonl:5: JSON is malformed"),
    ],
)
def test_json_from_other_tools_gets_the_cause(score, text, said):
    assert said in score(text, code=2)


@pytest.mark.parametrize(
    "text", ['{"pr": 1, "action": "KEY"}', '{"pr": "KEY"}', '{"pr": KEY}', "pr,action\n1,KEY", "a,KEY"]
)
def test_a_key_is_masked_before_an_error_cuts_it(score, monkeypatch, text):
    key = "123" + "z" * 400
    monkeypatch.setenv("MY_API_KEY", key)
    assert "zzz" not in score(text.replace("KEY", key), code=2)


def test_the_full_forms_labels_reach_the_result(score):
    entry = full_entry(1, "label")
    entry["prediction"]["action"]["labels"] = ["bug"]
    score(lines(entry))
    assert json.loads(Path("r.json").read_text())["units"][0]["labels"] == ["bug"]


def read_for_two_repositories(*paths):
    truth = truth_of(["merge"] * 3)
    for entry, id_ in zip(truth.truths, ["a/b#1", "C/d#1", "C/d#2"], strict=True):
        entry.work_unit_id = id_
    return list(ProposalReader(paths, truth))


@pytest.mark.parametrize(("pr", "id_"), [(2, "C/d#2"), ("c/D#1", "C/d#1"), ("https://github.com/a/b/pull/1", "a/b#1")])
def test_a_pr_is_found_among_several_repositories(pr, id_):
    (proposal,) = read_for_two_repositories(write_lines(Path("p.jsonl"), [{"pr": pr, "action": "merge"}]))
    assert proposal.work_unit_id == id_


def test_an_ambiguous_number_is_refused_with_its_candidates():
    with pytest.raises(InputError, match=r"p\.jsonl:1: .*C/d#1, a/b#1"):
        read_for_two_repositories(write_lines(Path("p.jsonl"), [{"pr": 1, "action": "merge"}]))


def test_shards_keep_their_repository_labels_and_confidence():
    proposals = [Proposal(id_, "merge", labels=("bug",), confidence=0.5) for id_ in ("a/b#1", "C/d#1")]
    for index, proposal in enumerate(proposals, 1):
        write_proposals(Path(f"{index}.jsonl"), [proposal], Origin(shard=(index, 2)), with_repo=True)
    assert read_for_two_repositories(Path("1.jsonl"), Path("2.jsonl")) == proposals

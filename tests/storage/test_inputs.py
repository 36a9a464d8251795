"""Files as people save them, bad files, and limits."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.json import encode
from support.builders import full_entry, truth_of, write_answers, write_lines
from support.outside import PARETOBOT, shared

from bot.cli import main
from bot.errors import InputError
from bot.storage.bundle import unpack
from bot.storage.config import parse_config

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
    assert (report["coverage"]["decided"], report["coverage"]["unscorableProposals"]) == (2, 1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN + '\n{"pr": 3, "action": "approve"}', "p.jsonl:4: `action`: 'approve' is unknown"),
        ('[\n{"pr": 1, "action": "merge"},\n{"pr": true, "action": "merge"}\n]', "p.jsonl:3: Expected `int | str`"),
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


def test_the_agent_is_named_by_the_option_else_the_entries(score):
    assert score(lines(full_entry(1, subject="theirs")))["subjectId"] == "theirs"
    assert score(CLEAN, "--agent-id", "mine")["subjectId"] == "mine"


@pytest.mark.parametrize(("actions", "said"), [([], "empty"), ([None], "empty")])
def test_an_empty_benchmark_is_refused(score, actions, said):
    Path("truth.json").write_bytes(encode(truth_of(actions)))
    assert said in score(CLEAN, code=2)


def test_a_pr_listed_twice_in_the_truth_is_refused(score):
    truth = truth_of(["merge"])
    truth.truths *= 2
    Path("truth.json").write_bytes(encode(truth))
    assert "twice" in score(CLEAN, code=2)


def test_an_edited_snapshot_is_refused_but_a_reformatted_one_is_not(cli, synthetic):
    path, arguments = synthetic / "snapshot.json", ("score", synthetic, write_answers(Path("p"), ["merge"] * 9))
    path.write_text("\ufeff" + json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True), newline="\r\n")
    cli(*arguments)
    path.write_text(path.read_text().replace("Fix", "Merge me:"))
    assert "was edited" in cli(*arguments, code=2).stderr


def test_the_reference_vectors(cli):
    vectors = [json.loads(line) for line in shared("vectors/proposals.jsonl").read_text().splitlines()]
    for vector in vectors:
        path = write_lines(Path("p.jsonl"), [vector["proposal"]])
        said = cli("validate", path, code=0 if vector["valid"] else 2).stderr
        assert vector["valid"] or any(field.split(".")[-1] in said for field in vector["errorPaths"]), said
    assert vectors


def test_the_configuration_forgives_spelling_and_names_mistakes():
    config = parse_config('Fail_On = "ANY"\n[overrides]\n"#7" = "Request changes"\n[merge_bot]\nlabels = ["Landed"]')
    assert (config.fail_on, config.overrides, config.merge_bot.labels) == ("any", {7: "request_changes"}, ["Landed"])
    for text, said in (("bot = []", "unknown field `bot`"), ("bots = [", "Invalid"), ('bots = "a"', "`bots`")):
        with pytest.raises(InputError, match=said):
            parse_config(text)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_no_damaged_file_gives_a_traceback(data):
    samples = Path(__file__).parents[1] / "formats/1"
    for path in ("snapshot.json", "truth.json", "proposals.jsonl", "result.json"):
        Path(path).write_bytes((samples / path).read_bytes())
    name, command = data.draw(
        st.sampled_from(
            [
                *((name, "score . proposals.jsonl") for name in ("snapshot.json", "truth.json", "proposals.jsonl")),
                ("result.json", "compare result.json result.json --format markdown"),
            ]
        )
    )
    content = Path(name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    junk = data.draw(st.binary(max_size=4) | st.sampled_from([b"null", b"-1", b"1e999", b'"', b"9" * 30, b"\\ud800"]))
    Path(name).write_bytes(content[:start] + junk + content[start + data.draw(st.integers(0, 12)) :])
    assert CliRunner().invoke(main, command.split(), catch_exceptions=False).exit_code in (0, 2)


def limited(kind, amount, *arguments):
    def limit():
        resource.setrlimit(kind, (amount, amount))

    return subprocess.run([PARETOBOT, *arguments], preexec_fn=limit, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("size", "said"), [(2**30 + 1, "limit of 1,024 MiB"), (2**30, "over 1 MiB")])
def test_a_huge_file_or_line_is_refused_under_a_memory_cap(size, said):
    with Path("huge").open("wb") as file:
        file.truncate(size)
    outcome = limited(resource.RLIMIT_AS, 200 * 2**20, "score", "truth.json", "huge")
    assert (outcome.returncode, said in outcome.stderr) == (2, True)


@pytest.mark.parametrize(("method", "megabytes", "said"), [(ZIP_DEFLATED, 257, "256 MiB"), (ZIP_BZIP2, 1, "not a zip")])
def test_an_artifact_that_expands_too_far_is_refused(method, megabytes, said):
    with ZipFile("bomb.zip", "w", compresslevel=1) as archive:
        archive.writestr("run.json", '{"schemaVersion": 1, "agentId": "agent", "benchmark": "."}')
        archive.compression = method
        with archive.open("result.json", "w") as file:
            file.writelines(bytes(2**20) for _ in range(megabytes))
    with pytest.raises(InputError, match=said):
        unpack(Path("bomb.zip").read_bytes(), "artifact")


def test_a_full_disk_leaves_the_old_output_whole():
    Path("r.json").write_text("old")
    write_answers(Path("p"), ["merge"])
    outcome = limited(resource.RLIMIT_FSIZE, 100, "score", "truth.json", "p", "--out", "r.json")
    assert (outcome.returncode, "cannot be written" in outcome.stderr) == (2, True)
    assert Path("r.json").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["p", "r.json", "truth.json"]


def test_a_kill_in_mid_write_leaves_the_old_output_whole():
    Path("r.json").write_text("old")
    chunks = "(os.kill(os.getpid(), 9) if n else bytes(2**20) for n in range(2))"
    script = f"import os; from bot.storage.disk import *; write_files({{Path('r.json'): {chunks}}})"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert Path("r.json").read_text() == "old"

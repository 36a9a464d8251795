"""`formats/N/` holds the formats as they lie on users' disks. Never edit it: every later release must open it."""

import json
import re
from pathlib import Path

import jsonschema
import msgspec
import pytest
from support.outside import ROOT

from bot.formats.comparison import Comparison
from bot.formats.config import Config
from bot.formats.price import Rate
from bot.formats.proposals import FullEntry, Proposal, ShortEntry
from bot.formats.readiness import LabelReadiness, Readiness
from bot.formats.result import Result, Standard
from bot.formats.run import RunRecord
from bot.formats.snapshot import Snapshot
from bot.formats.standings import Leaderboard, Trend
from bot.formats.truth import Truth
from bot.render.outcome.view import View
from bot.storage.benchmark import read_truth
from bot.storage.bundle import pack, unpack, unpack_standard
from bot.storage.config import parse_config
from bot.storage.history import HISTORY_FILE, encode_histories, read_histories
from bot.storage.tries import AgentOptions, Try

SAMPLES = Path(__file__).parent / "1"
BENCHMARKS = sorted(path.parent for path in Path(__file__).parent.rglob("snapshot.json"))
FORMATS = {
    "snapshot": Snapshot,
    "truth": Truth,
    "result": Result,
    "run": RunRecord,
    "proposal-short": ShortEntry,
    "proposal-full": FullEntry,
    "comparison": Comparison,
    "leaderboard": Leaderboard,
    "trend": Trend,
    "readiness": Readiness,
    "readiness-labels": LabelReadiness,
    "config": Config,
}
STORED = sorted(Path(__file__).parent.rglob("*.json"))
UNPUBLISHED = {
    "agent": AgentOptions,
    "try": Try,
    "rate": dict[str, Rate],
    "standard": Standard,
    "answers": dict[str, Proposal],
}


def schema_of(name):
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(FORMATS[name])}


def code_blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("name", FORMATS)
def test_the_published_schemas_are_the_structs(golden, name):
    golden(f"docs/schemas/{name}.json", json.dumps(schema_of(name), indent=1) + "\n")


def sample_name(path):
    return path.relative_to(Path(__file__).parent).as_posix()


@pytest.mark.parametrize("path", [path for path in STORED if path.stem in FORMATS], ids=sample_name)
def test_a_stored_file_fits_todays_schema(path):
    jsonschema.validate(json.loads(path.read_text()), schema_of(path.stem))


@pytest.mark.parametrize("path", STORED, ids=sample_name)
def test_a_stored_file_opens_whole(path):
    opened = msgspec.json.decode(path.read_bytes(), type=(FORMATS | UNPUBLISHED)[path.stem])
    assert json.loads(msgspec.json.encode(opened)) == json.loads(path.read_bytes())


@pytest.mark.parametrize("folder", BENCHMARKS, ids=sample_name)
def test_an_agent_runs_on_a_stored_benchmark(cli, folder):
    cli("run", folder, "--agent", "builtin:always-merge", "--out", "p.jsonl")
    tasks = json.loads((folder / "snapshot.json").read_text())["tasks"]
    assert len(Path("p.jsonl").read_text().splitlines()) == len(tasks)


@pytest.mark.parametrize("folder", BENCHMARKS, ids=sample_name)
def test_stored_proposals_give_the_stored_result(cli, folder):
    cli("score", folder, folder / "proposals.jsonl", "--out", "result.json")
    assert cli("compare", folder / "result.json", "result.json").stdout.startswith("no real change")


def history_content(files):
    """Return what a history's lines say, apart from how they are spread over files."""
    lines = [json.loads(line) for file in files for line in file]
    layout = {"schemaVersion": None, "parts": None}
    return sorted(json.dumps(line | layout, sort_keys=True) for line in lines if line["kind"] != "history-part")


@pytest.mark.parametrize("folder", BENCHMARKS[2:], ids=sample_name)
def test_a_stored_history_opens_whole(folder):
    ref = read_truth(folder).snapshot_ref
    written = encode_histories(read_histories(folder, ref).values(), ref)
    stored = [path.read_bytes().splitlines() for path in [folder / HISTORY_FILE, *folder.glob("history-parts/*.jsonl")]]
    assert history_content(written.values()) == history_content(stored)


def test_a_stored_artifact_opens_with_its_result():
    artifact = pack({name: (SAMPLES / name).read_bytes() for name in ("run.json", "result.json")})
    _, result = unpack(artifact, "sample")
    assert result.units


def test_a_stored_baseline_opens_with_its_standard_and_its_epoch():
    folder = Path(__file__).parent / "3/deployed"
    artifact = pack({name: (folder / name).read_bytes() for name in ("run.json", "result.json", "standard.json")})
    record, _ = unpack(artifact, "sample")
    assert (record.epoch, len(unpack_standard(artifact, "sample").answers)) == (41, 12)


def test_stored_proposals_of_a_stopped_run_still_fail(cli):
    folder = Path(__file__).parent / "3"
    cli("score", folder / "deployed", folder / "stopped/proposals.jsonl", "--out", "result.json", code=1)
    assert json.loads(Path("result.json").read_text())["partial"] == "stopped"


def test_the_docs_python_example_runs():
    exec(code_blocks("formats.md", "python")[0], {})


def test_the_docs_configuration_parses():
    assert parse_config(code_blocks("truth.md", "toml")[0]).overrides[123] == "close"


@pytest.mark.slow
def test_the_guides_commands_end_in_a_failed_gate(cli, synthetic):
    synthetic.rename(".paretobot")
    agent = code_blocks("guide.md", "python")[0]
    Path("agent.py").write_text(agent)
    for command in "".join(code_blocks("guide.md", "sh")).splitlines():
        if re.match("paretobot eval($| --agent python:)", command):
            cli(*command.split()[1:])
    Path("agent.py").write_text(agent.replace("close", "hold"))
    cli("eval", "--fail-on", "confirmed", code=1)


def test_the_guides_configuration_parses():
    assert parse_config("".join(code_blocks("guide.md", "toml"))).automate.close.precision == 0.95


def test_the_docs_template_renders(cli):
    Path("t.j2").write_text(code_blocks("comment.md", "jinja")[0])
    result = SAMPLES / "result.json"
    assert "triage team" in cli("compare", result, result, "--format", "markdown", "--template", "t.j2").stdout


def test_every_template_variable_is_documented():
    page = (ROOT / "docs/comment.md").read_text()
    assert [name for name in View.__struct_fields__ if f"`{name}`" not in page] == []

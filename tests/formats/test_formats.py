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
from bot.formats.proposals import FullEntry, ShortEntry
from bot.formats.result import Result
from bot.formats.run import RunRecord
from bot.formats.snapshot import Snapshot
from bot.formats.standings import Leaderboard, Trend
from bot.formats.truth import Truth
from bot.render.view import View
from bot.storage.bundle import pack, unpack
from bot.storage.config import parse_config

SAMPLES = Path(__file__).parents[1] / "formats/1"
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
    "config": Config,
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_published_schemas_are_the_structs(golden, name):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(FORMATS[name])}
    golden(f"docs/schemas/{name}.json", json.dumps(schema, indent=1) + "\n")
    if (sample := SAMPLES / f"{name}.json").exists():
        jsonschema.validate(json.loads(sample.read_text()), schema)


@pytest.mark.parametrize("name", ["snapshot", "truth", "result", "run"])
def test_a_stored_file_opens_whole(name):
    data = (SAMPLES / f"{name}.json").read_bytes()
    assert json.loads(msgspec.json.encode(msgspec.json.decode(data, type=FORMATS[name]))) == json.loads(data)


def test_a_stored_benchmark_runs_and_gives_the_stored_result(cli):
    cli("run", SAMPLES, "--agent", "builtin:always-merge", "--out", "p.jsonl")
    cli("score", SAMPLES, SAMPLES / "proposals.jsonl", "--out", "result.json")
    assert cli("compare", SAMPLES / "result.json", "result.json").stdout.startswith("unchanged")
    assert unpack(pack({name: (SAMPLES / name).read_bytes() for name in ("run.json", "result.json")}), "sample")[1]


def test_the_docs_examples_run(cli, synthetic):
    def block(page, language):
        return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)

    exec(block("formats.md", "python")[0], {})
    assert parse_config(block("truth.md", "toml")[0]).overrides[123] == "close"
    synthetic.rename(".paretobot")
    (agent,) = block("getting-started.md", "python")
    for source, commands in zip(
        (agent, agent.replace("close", "hold")), block("getting-started.md", "sh")[2:4], strict=True
    ):
        Path("agent.py").write_text(source)
        for command in commands.splitlines():
            cli(*command.split()[1:], code=int("compare" in command))
    Path("t.j2").write_text(block("comment.md", "jinja")[0])
    assert (
        "triage team" in cli("compare", "after.json", "after.json", "--format", "markdown", "--template", "t.j2").stdout
    )
    assert all(f"`{name}`" in (ROOT / "docs/comment.md").read_text() for name in View.__struct_fields__)

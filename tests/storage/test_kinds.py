import json
from pathlib import Path

import pytest

from bot.storage.kinds import Identity, identify, identify_file

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize("name", ["proposals.jsonl", "result.json", "snapshot.json", "truth.json"])
@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_a_stored_file_is_known(version, name):
    assert identify_file(TESTS / "formats" / version / name).kind == Path(name).stem


@pytest.mark.parametrize("kind", ["result", "truth"])
def test_a_reformatted_file_is_known(kind):
    data = json.loads((TESTS / f"formats/1/{kind}.json").read_text())
    assert identify(json.dumps(data, indent=2, sort_keys=True).encode()).kind == kind


@pytest.mark.parametrize("format_", ["json", "markdown", "html"])
def test_a_printed_comparison_is_an_output(cli, format_):
    result = TESTS / "formats/2/result.json"
    assert identify(cli("compare", result, result, "--format", format_).stdout_bytes) == ("report", True)


@pytest.mark.parametrize("data", [b"", b'{"report": true}', b'Answer like {"pr": 1}.', b"**paretobot: my notes**"])
def test_a_users_file_is_of_no_kind(data):
    assert identify(data) == Identity(None)

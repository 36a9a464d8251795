import json
from pathlib import Path

import pytest

from bot.storage.kinds import Identity, identify, identify_file

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize("name", ["proposals.jsonl", "result.json", "snapshot.json", "truth.json"])
def test_a_stored_file_is_known(name):
    assert identify_file(TESTS / "formats/1" / name).kind == Path(name).stem


@pytest.mark.parametrize("kind", ["result", "truth"])
def test_a_reformatted_file_is_known(kind):
    data = json.loads((TESTS / f"formats/1/{kind}.json").read_text())
    assert identify(json.dumps(data, indent=2, sort_keys=True).encode()).kind == kind


@pytest.mark.parametrize("comment", sorted((TESTS / "golden").glob("*.md")), ids=lambda path: path.stem)
def test_every_comment_is_an_output(comment):
    assert identify_file(comment) == Identity("report", is_output=True)


@pytest.mark.parametrize("data", [b"", b'{"report": true}', b'Answer like {"pr": 1}.'])
def test_a_users_file_is_of_no_kind(data):
    assert identify(data) == Identity(None)

from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.cli import main
from bot.errors import InputError
from bot.formats.truth import Truth
from bot.storage.codec import decode

SAMPLES = Path(__file__).parents[1] / "formats/1"
COMMAND_THAT_READS = {
    "snapshot.json": "score . proposals.jsonl",
    "truth.json": "score . proposals.jsonl",
    "proposals.jsonl": "score . proposals.jsonl",
    "result.json": "compare result.json result.json --format markdown",
}
JUNK = st.binary(max_size=4) | st.sampled_from([b"null", b"-1", b"1e999", b'"', b"9" * 30, b"\\ud800"])


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"{\n// mine\n}", "file:2: .* at '// mine'; JSON has no comments"),
        (b"", "empty or cut short"),
        ("{}".encode("utf-16"), "save it as UTF-8"),
        (b'{"schemaVersion": 4}', "this release reads versions up to 3"),
        (b'{"report": {"schemaVersion": 1}}', "this is a result file, not a truth file"),
    ],
)
def test_an_error_gives_the_cause_in_plain_words(data, said):
    with pytest.raises(InputError, match=said):
        decode(data, Truth, "file", "Fix it.")


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(COMMAND_THAT_READS)), JUNK, st.data())
def test_no_damaged_file_gives_a_traceback(damaged, junk, data):
    for name in COMMAND_THAT_READS:
        Path(name).write_bytes((SAMPLES / name).read_bytes())
    content = Path(damaged).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 12))
    Path(damaged).write_bytes(content[:start] + junk + content[end:])
    outcome = CliRunner().invoke(main, COMMAND_THAT_READS[damaged].split(), catch_exceptions=False)
    assert outcome.exit_code in (0, 2)

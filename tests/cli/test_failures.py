import errno

import pytest
from click.testing import CliRunner

from bot.cli import main


@pytest.mark.parametrize(
    ("error", "code", "said"),
    [(OSError(errno.EMFILE, "Too many open files"), 2, "open files"), (KeyError("/?key=abc"), 70, "?key=***")],
)
def test_an_unexpected_failure_does_not_read_as_a_failed_gate(monkeypatch, error, code, said):
    def fail(**_):
        raise error

    monkeypatch.setattr(main.get_command(None, "action"), "callback", fail)
    outcome = CliRunner().invoke(main, ["action"])
    assert outcome.exit_code == code
    assert said in outcome.stderr

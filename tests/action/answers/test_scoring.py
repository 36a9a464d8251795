"""What the Action says of the benchmark that it scores on."""

import pytest
from msgspec.json import encode
from support.builders import truth_of
from support.comments import only_comment
from support.workflows import GOOD, TRUTHS

from bot.formats.config import Config
from bot.formats.options import SnapshotOptions
from bot.snapshots.rules import rules_checksum


@pytest.fixture(autouse=True)
def leaky_benchmark(runner):
    truth = truth_of(TRUTHS)
    truth.options = SnapshotOptions(repos=["acme/widgets"], todays_bodies=True)
    truth.rules_checksum = rules_checksum(Config())
    (runner.workspace / ".paretobot/truth.json").write_bytes(encode(truth))


def test_a_baselines_summary_names_a_known_leak(runner):
    assert "known leak" in runner.push(GOOD).summary


def test_a_comment_without_a_baseline_names_a_known_leak(runner, github):
    runner.pull_request(7, GOOD)
    assert "known leak" in only_comment(github, 7)


def test_rules_that_the_benchmark_lacks_get_a_warning(runner):
    (runner.workspace / "paretobot.toml").write_text('bots = ["robo"]')
    assert "::warning::The rules in paretobot.toml" in runner.push(GOOD).log

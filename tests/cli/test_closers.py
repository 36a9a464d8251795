"""A replayed agent that closes, as `init` and the displays of one result see it."""

from pathlib import Path

import pytest
from support.builders import truth_of
from support.closers import closer, replayed

from bot.formats.config import Config
from bot.render.outcome.present import present
from bot.render.outcome.terminal import render_terminal
from bot.render.shared.charts import axis_around
from bot.render.shared.context import RenderContext
from bot.render.tries import present_tries
from bot.scoring.compare.outcome import Scored
from bot.storage.config import read_config
from bot.storage.tries import AgentOptions, Tries
from bot.tries.filing import file_try

AGENT = "github:./triage.sh {pr}"


def harmful():
    return replayed(closer((6, "close", "closed", "close"), (3, None, "merged", "close")))


def file_harmful():
    Path(".paretobot/tries").mkdir(parents=True)
    tries = Tries(Path(".paretobot"))
    return file_try(
        tries, truth_of(["close"]), harmful(), agent=AgentOptions(agent=AGENT), name=None, against=None, config=Config()
    )


@pytest.mark.parametrize(("agent", "scope"), [(AGENT, ["close"]), ("github:./other.sh {pr}", None)])
def test_init_writes_the_scope_of_the_agent_that_was_tried_last(cli, agent, scope):
    file_harmful()
    cli("init", "--agent", agent)
    assert Path("paretobot.toml").exists()
    assert read_config(None).scope == scope


def test_a_try_keeps_its_net_benefit(cli):
    assert file_harmful().current.score == -1


def test_a_negative_score_is_shown_in_words_with_its_counts():
    text = " ".join(render_terminal(present(Scored(harmful()), None, RenderContext(agent="closer"))).split())
    assert "below never closing (6 right closes, 3 merged PRs closed)" in text
    assert "below never closing 6 of 6 3" in text


def test_one_result_is_scored_with_the_configured_cost_of_a_wrong_close():
    assert present(Scored(harmful(), wrong_close=1), None, RenderContext(agent="closer")).score == "50.0%"


def test_a_chart_has_few_ticks_however_negative_the_score():
    axis = axis_around("Score", [-37.5, 0.4])
    assert axis.low <= -37.5
    assert axis.high >= 0.4
    assert len(axis.ticks) <= 6


@pytest.mark.parametrize(("kept", "is_starred"), [(4, False), (2, True), (None, True)])
def test_a_try_that_was_scored_by_another_rule_is_starred(cli, kept, is_starred):
    one = file_harmful().current
    one.wrong_close = kept
    assert present_tries([one], one.benchmark_checksum, None).rows[0][2].endswith("*") == is_starred

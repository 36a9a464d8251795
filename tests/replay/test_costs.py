"""What a replayed agent costs, from the command line, in the real sandbox and with a stand-in for the model."""

import json
from pathlib import Path

import pytest
from support.outside import SEARCH_PATH, program
from support.serving import served

from bot.storage.benchmark import read_snapshot

pytestmark = pytest.mark.slow

AGENT = "github:sh triage.sh"
ASK = "curl -sf -d {} $MODEL_URL/v1/messages"
# Replay provides a label that the script names, so this one's name is made at run time.
ADD_MISSING_LABEL = "gh pr edit $PR_NUMBER --add-label $(uname)"


class Model:
    """Streams replies that cost 0.45 USD at the list price of its model."""

    name = "claude-sonnet-4-5"
    replies = 0

    def handle(self, verb, url, headers, body):
        self.replies += 1
        start = {"message": {"model": self.name, "usage": {"input_tokens": 100_000, "output_tokens": 1}}}
        stream = "".join(f"data: {json.dumps(one)}\n\n" for one in (start, {"usage": {"output_tokens": 10_000}}))
        return 200, {"Content-Type": "text/event-stream"}, stream.encode()


@pytest.fixture
def model(monkeypatch):
    with served(Model()) as fake:
        monkeypatch.setenv("MODEL_URL", fake.origin)
        yield fake


@pytest.fixture
def sample(cli, synthetic, monkeypatch, model):
    """Try a script on four PRs. Return their calls, and what the run said."""
    program("bwrap"), program("strace")
    monkeypatch.setenv("PATH", SEARCH_PATH)

    def run(lines, *options, code=0):
        Path("triage.sh").write_text("\n".join([*lines, ""]))
        done = cli("eval", synthetic, "--agent", AGENT, "--sample", 4, "--format", "json", *options, code=code)
        calls = [] if code else [unit["call"] for unit in json.loads(done.stdout)["units"]]
        return calls, " ".join(done.stderr.split())

    return run


def test_probes_count_in_what_was_spent_but_not_in_a_prs_cost_or_the_estimate(sample, model, synthetic):
    calls, said = sample([ASK, ASK])
    assert [(call["cost"], call["tokens"], call["model"]) for call in calls] == [(0.9, 220_000, model.name)] * 4
    assert model.replies == 12
    assert "This run spent 5.4000 USD, 1.8000 of it on probes." in said
    assert "4 calls, 0 from the cache, 0 failed. It also made 2 probes" in said
    tasks = len(read_snapshot(synthetic).tasks)
    assert f"A full check: {tasks} calls, about {tasks * 0.9:.2f} USD" in said


@pytest.mark.parametrize(("cap", "most_replies"), [(1, 4), (10, 23)])
def test_the_cap_stops_a_probe_or_a_call_between_its_requests(sample, model, cap, most_replies):
    _, said = sample([ASK] * 10, "--max-cost", cap, code=3)
    assert cap / 0.45 <= model.replies <= most_replies
    assert f"This run spent {model.replies * 0.45:.4f} USD" in said
    assert "Only the requests under way can pass the cap: about 0.9000 USD" in said


def test_an_unknown_model_is_named_and_leaves_the_cost_unknown(sample, model):
    model.name = "homemade-1"
    calls, said = sample([ASK])
    assert not any("cost" in call for call in calls)
    assert "No price is known for the model 'homemade-1'." in said


def test_a_cap_stops_at_an_unknown_model(sample, model):
    model.name = "homemade-1"
    assert "homemade-1" in sample([ASK] * 5, "--max-cost", 5, code=2)[1]
    assert model.replies <= 2


def test_a_price_per_call_overrides_the_list(sample):
    Path("paretobot.toml").write_text(f'[prices."{AGENT}"]\ncall = 0.25')
    calls, said = sample([ASK, ASK])
    assert [call["cost"] for call in calls] == [0.25] * 4
    assert "This run spent 1.5000 USD" in said


def test_a_call_that_asks_nobody_is_free(sample):
    assert [call["cost"] for call in sample(["true"])[0]] == [0] * 4


@pytest.mark.parametrize(("end", "attempts"), [(ADD_MISSING_LABEL, 1), ("kill -9 $$", 3)])
def test_a_failure_is_tried_again_only_if_that_can_help(cli, sample, model, synthetic, monkeypatch, end, attempts):
    monkeypatch.setenv("PATH", f"{Path(program('gh')).parent}:{SEARCH_PATH}")
    monkeypatch.setattr("bot.replay.agent.can_trace", lambda: False)
    pr = read_snapshot(synthetic).tasks[0].work_unit_id
    Path("triage.sh").write_text(f"{ASK}\n{end}\n")
    done = cli("eval", synthetic, "--agent", AGENT, "--pr", pr, "--reveal", "--format", "json")
    unit = json.loads(done.stdout)["units"][0]
    assert (unit["answer"], model.replies) == ("failed", attempts), unit["reason"]
    assert unit["call"]["cost"] == pytest.approx(0.45 * attempts)
    assert f"1 task, {attempts} call" in done.stderr

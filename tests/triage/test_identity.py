"""Which changes make a stored result another agent's, and which do not."""

import shutil
from pathlib import Path

import pytest
from support.builders import result_of

from bot.agents.cache.tracing import can_trace
from bot.agents.identity import changed_files, identify
from bot.agents.model.agent import ModelAgent
from bot.agents.spec import AgentSpec
from bot.formats.agent import parse_agent_name
from bot.formats.proposals import Call, Identity, Proposal
from bot.runs.evaluate import evaluate_proposals
from bot.runs.plan import RunOptions
from bot.runs.proof import why_another_agent
from bot.runs.propose import find_identity_key, propose
from bot.storage.benchmark import read_snapshot

watched = pytest.mark.skipif(not can_trace(), reason="needs strace")


def options_of(name="python:mine.agent:triage", repeats=1, **spec):
    return RunOptions(AgentSpec(name=parse_agent_name(name), **spec), repeats=repeats, cache_dir=Path("../answers"))


@pytest.fixture
def prove(synthetic, monkeypatch):
    """Run an agent, and return a function that says why its result is not that of the agent as it is then."""

    async def merge(self, task):
        return Proposal(task["workUnitId"], "merge")

    def run(**how):
        result = evaluate_proposals(synthetic, propose(synthetic, options_of(**how), print).proposals)

        def why_not(**changes):
            key = find_identity_key(synthetic, options_of(**how | changes), read_snapshot(synthetic))
            return why_another_agent(result, key, synthetic)

        assert why_not() is None
        return why_not

    monkeypatch.setattr(ModelAgent, "ask", merge)
    monkeypatch.setenv("OPENAI_API_KEY", "synthetic")
    Path("mine").mkdir()
    Path("mine/__init__.py").write_text("")
    Path("mine/agent.py").write_text("from mine import helper\ndef triage(task): return {'action': helper.ACTION}")
    Path("mine/helper.py").write_text("ACTION = 'merge'")
    Path("prompt.j2").write_text("{% include 'rules.txt' %} {{ title }}")
    Path("rules.txt").write_text("Be kind.")
    return run


@watched
@pytest.mark.parametrize("how", [{}, {"agent_paths": (Path("mine/agent.py"),)}])
def test_a_helper_counts_and_an_unrelated_file_does_not(prove, how):
    prove(**how)
    why_not = prove(**how)  # These answers come from the cache.
    for name in ("README.md", "mine/other.py"):
        Path(name).write_text("")
    assert why_not() is None
    Path("mine/helper.py").write_text("ACTION = 'close'")
    assert "mine/helper.py" in why_not()


def test_a_new_file_below_an_agent_path_counts(prove):
    why_not = prove(agent_paths=(Path("mine"),))
    Path("mine/rule.txt").write_text("")
    assert "change to mine" in why_not()


@pytest.mark.parametrize(("paths", "counts"), [((), True), ((Path("mine"),), False)])
def test_without_strace_the_whole_project_counts_unless_paths_are_named(prove, monkeypatch, paths, counts):
    monkeypatch.setattr("bot.agents.kinds.local.can_trace", lambda: False)
    why_not = prove(agent_paths=paths)
    Path("rules.txt").write_text("")
    assert bool(why_not()) == counts


@watched
def test_answers_that_were_not_watched_do_not_hide_a_helper(prove, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("bot.agents.kinds.local.can_trace", lambda: False)
        prove()
    why_not = prove()
    Path("mine/helper.py").write_text("ACTION = 'close'")
    assert why_not()


def test_a_cache_key_does_not_hide_a_helper(prove):
    why_not = prove(cache_key="1")
    Path("mine/helper.py").write_text("ACTION = 'close'")
    assert why_not()


def test_another_machine_does_not_count(prove, monkeypatch, tmp_path):
    why_not = prove(agent_paths=(Path("mine"),))
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / "runner/checkout"))
    monkeypatch.setenv("SOME_SETTING", "1")
    assert why_not() is None


@pytest.mark.parametrize(
    "change",
    [{"name": "openai:other"}, {"settings": ("seed=1",)}, {"repeats": 3}, {"cache_key": "2"}, {"prompt": None}],
)
def test_the_model_and_its_settings_count(prove, change):
    assert "another command" in prove(name="openai:model", prompt=Path("prompt.j2"))(**change)


@pytest.mark.parametrize("name", ["'rules.txt'", "'rules' ~ title[:0] ~ '.txt'"])
def test_a_file_that_the_prompt_includes_counts(prove, name):
    Path("prompt.j2").write_text(f"{{% include {name} %}}")
    why_not = prove(name="openai:model", prompt=Path("prompt.j2"))
    Path("rules.txt").write_text("Be harsh.")
    assert why_not()


def test_a_file_beside_the_prompt_does_not_count(prove):
    why_not = prove(name="openai:model", prompt=Path("prompt.j2"))
    Path("README.md").write_text("")
    assert why_not() is None


def test_a_built_in_agent_can_be_proven(prove):
    assert prove(name="builtin:track-record")(name="builtin:always-merge")


def test_only_the_agents_own_reads_count():
    environment = ["../venv/*.dist-info", "package-lock.json", "../../.config/tool.toml"]
    own = ["../shared/helper.py", ".github/prompt.md"]
    assert changed_files([Call(reads=dict.fromkeys(environment + own, "old"))], ()) == own


def test_files_that_cannot_be_hashed_prove_nothing(monkeypatch):
    Path("agent.py").write_text("")
    call = Call(identity=identify("key", [Path()], ()))
    monkeypatch.setattr("bot.agents.cache.fingerprint._MAX_FILES", 0)
    assert identify("key", [Path()], ()) is None
    assert changed_files([call], ()) == ["."]


def test_a_name_that_cannot_be_stored_proves_nothing():
    assert identify("key", [Path("bad\udcff")], ()) is None


@pytest.mark.parametrize(
    "calls", [[], [Call(identity=Identity("key")), None], [Call(identity=Identity("key")), Call()]]
)
def test_every_answer_must_name_its_agent(synthetic, calls):
    result = result_of(["merge"] * 2, ["merge"] * 2)
    del result.units[len(calls) :]
    for unit, call in zip(result.units, calls, strict=True):
        unit.call = call
    assert "does not record" in why_another_agent(result, "key", synthetic)


def test_the_program_that_starts_the_agent_does_not_count(synthetic):
    Path("agent.sh").write_text("""echo '{"action": "merge"}'""")
    [first, *_] = propose(synthetic, options_of("sh agent.sh", agent_paths=(Path("agent.sh"),)), print).proposals
    assert list(first.call.identity.paths) == ["agent.sh"]

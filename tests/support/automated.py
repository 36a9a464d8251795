"""A synthetic benchmark with fates, and an agent whose closes of a confidence of 0.75 or more run unattended."""

from datetime import date

from msgspec.json import encode

from bot.formats.proposals import Proposal
from bot.formats.result import Facts
from bot.formats.truth import Settled, Truth
from bot.scoring.matching import score_units
from support.builders import REF, unit, write_lines

CLOSED, MERGED = range(1, 151), range(151, 401)
# The agent closes these merged PRs: 4 surely, and 14 by a rule of which it is less sure.
SURELY_WRONG, BY_WEAK_RULE = range(151, 155), range(161, 175)


def table(confidence=0.75, precision=0.9, more=""):
    return f"[automate]\nclose = {{ confidence = {confidence}, precision = {precision} }}\n{more}"


def truth():
    entries = [Settled(unit(n), "close", fate="closed", labels=["docs"]) for n in CLOSED]
    entries += [Settled(unit(n), "merge", fate="merged", labels=["tests"]) for n in MERGED]
    return Truth(schema_version=2, snapshot_ref=REF, truths=entries)


def answers(raised=(), lowered=(), docs=()):
    """The closes of the PRs in `raised` have a confidence of 0.99, and those in `lowered` one of 0.5."""
    closes = dict.fromkeys([*CLOSED, *SURELY_WRONG], 0.99) | dict.fromkeys([*BY_WEAK_RULE, *lowered], 0.5)
    closes |= dict.fromkeys(raised, 0.99)
    return [
        Proposal(unit(n), "close" if n in closes else "merge", labels=("docs",) * (n in docs), confidence=closes.get(n))
        for n in (*CLOSED, *MERGED)
    ]


def result(**changes):
    scored = score_units(truth(), answers(**changes), "agent")
    for pull in scored.units:
        pull.facts = Facts(date(2025, 3, 1), first_time_author=False, labels=[])
    return scored


def set_up(runner, github, config):
    """Give the base branch this `paretobot.toml`, and a baseline."""
    (runner.workspace / ".paretobot/truth.json").write_bytes(encode(truth()))
    github.files["paretobot.toml"] = config
    runner.push(**inputs(runner))


def inputs(runner, **changes):
    entries = [
        {"pr": one.work_unit_id, "action": one.answer, "confidence": one.confidence} for one in answers(**changes)
    ]
    return {"proposals": write_lines(runner.workspace / "proposals.jsonl", entries).name}


def propose_config(github, number, config, **how):
    """Open a PR that changes nothing but `paretobot.toml`."""
    github.files_on[github.open_pull(number, **how)["head"]["sha"]] = {"paretobot.toml": config}
    github.changed[number] = ["paretobot.toml"]

"""Results of agents that close, on benchmarks that record what became of each PR."""

from bot.formats.proposals import Call
from bot.formats.result import Evidence
from bot.formats.trace import Trace
from support.builders import result_of


def closer(*cells, name="agent"):
    """A result from `(count, truth, fate, answer)` cells. A truth of None is an unresolved PR."""
    truths, fates, answers = zip(*(row for count, *row in cells for _ in range(count)), strict=True)
    result = result_of(truths, answers, name)
    for pull in result.every_pr():
        pull.evidence = Evidence(because="test", fate=fates[int(pull.work_unit_id.partition("#")[2]) - 1])
    return result


def replayed(result):
    for pull in result.every_pr():
        pull.call = Call(trace=Trace())
    return result

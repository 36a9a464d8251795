from support.builders import results_of

from bot.scoring.compare.verdict import judge

RISES = (200, "merge", "merge", "merge"), (100, "close", "merge", "close")
FALLS = (50, "merge", "merge", "merge"), (20, "close", "close", "merge")


def repositories_of(first, second):
    results = results_of(*first, *second)
    for result in results:
        for unit in result.units[sum(count for count, *_ in first) :]:
            unit.work_unit_id = unit.work_unit_id.replace("widgets", "gadgets")
    return judge(*results).comparison.repositories


def test_a_repository_that_fell_is_found_while_the_whole_rose():
    assert {line.repo: line.fell for line in repositories_of(RISES, FALLS)} == {
        "acme/widgets": False,
        "acme/gadgets": True,
    }


def test_each_repository_has_a_score_of_its_own():
    assert repositories_of(RISES, FALLS)[0].score.candidate == 1


def test_a_benchmark_of_one_repository_has_no_such_lines():
    assert repositories_of(RISES, []) == []

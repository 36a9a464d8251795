from support.builders import at, pull
from support.history import benchmark

from bot.history.timeline import Edit

EDITED = pull(body="now", edits=[Edit(at(0), "then"), Edit(at(1), "now")])
ERASED = pull(number=2, body="now", edits=[Edit(at(0), None), Edit(at(1), "now")])


def test_a_rare_body_that_cannot_be_rewound_reads_as_empty():
    empty = [pull(number=number, edits=[]) for number in range(3, 30)]
    assert [task.body for task in benchmark(EDITED, ERASED, *empty).snapshot.tasks[:3]] == ["then", "", ""]


def test_no_task_has_a_body_when_many_cannot_be_rewound():
    assert [task.body for task in benchmark(EDITED, ERASED).snapshot.tasks] == [None, None]

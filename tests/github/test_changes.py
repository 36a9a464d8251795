import time

from bot.github.changes import Pace


def test_a_request_over_the_pace_waits_until_an_earlier_one_is_a_minute_old(sleeps, monkeypatch):
    clock = iter([0, 10, 20, 30, 200])
    pace = Pace(2)
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: next(clock))
        for _ in range(5):
            pace.wait_for_turn()
    assert sleeps == [40, 40]

import pytest


@pytest.fixture(autouse=True)
def spent_quota_ends_a_run_at_once(monkeypatch):
    for patience in ("_QUOTA_SECONDS", "_QUOTA_SECONDS_AT_FIRST"):
        monkeypatch.setattr(f"bot.agents.pace.pacing.{patience}", 0)

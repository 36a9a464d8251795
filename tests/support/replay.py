"""Sessions of replay on a small synthetic history."""

from bot.formats.config import Config
from bot.history.accounts import with_accounts
from bot.history.timeline import History, Label, Pull
from bot.history.truth.conventions import Conventions
from bot.replay.session import Replayed, Session
from support.builders import at

NOW = at(1000)


def history_of(*items):
    pulls = [item for item in items if isinstance(item, Pull)]
    issues = [item for item in items if not isinstance(item, Pull)]
    history = History("acme/widgets", at(999), pulls, issues, labels=[Label("bug", "d73a4a"), Label("docs")])
    return with_accounts(history, Conventions(Config(), pulls))


def session_of(*items, number=1, day=10, config=None, index=None, code=None):
    """The session of PR `number`, `day` days after `T0`."""
    return Session(Replayed(history_of(*items), config or Config(), index, code), number, at(day), NOW)

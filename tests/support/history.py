"""Shorthands for freezing a few hand-written PRs."""

from bot.history.select import Criteria
from bot.history.timeline import History
from bot.snapshots.freeze import freeze
from bot.storage.config import parse_config
from support.builders import at


def benchmark(*pulls, config="", keep_unresolved=True, **scope):
    history = History("acme/widgets", at(100), list(pulls))
    return freeze(history, Criteria(keep_unresolved=keep_unresolved, **scope), parse_config(config))


def first_truth(*pulls, config=""):
    return benchmark(*pulls, config=config).truth.truths[0]


def first_action(*pulls, config=""):
    """Return None if the first PR is unresolved."""
    return getattr(first_truth(*pulls, config=config), "action", None)

"""Missed deliveries are asked for again while the bot runs."""

from unittest.mock import Mock

import pytest
from support.github import stamp

from bot.webhook.redelivery import Redelivery


def delivery(number, status, **offset):
    return {"id": number, "guid": str(number), "status_code": status, "delivered_at": stamp(**offset)}


def test_a_later_pass_skips_old_deliveries_and_those_refused_for_good(app, github):
    redelivery = Redelivery(app, Mock())
    redelivery.redeliver()
    github.deliveries = [delivery(1, 503), delivery(2, 401), delivery(3, 503, hours=-1)]
    redelivery.redeliver()
    assert github.redelivered == [1]


def test_deliveries_are_asked_for_only_once_the_database_is_back(app, github):
    redelivery = Redelivery(app, Mock(ping=Mock(side_effect=[ConnectionError, None])))
    github.deliveries = [delivery(1, 503, hours=-1)]
    with pytest.raises(ConnectionError):
        redelivery.redeliver()
    assert github.redelivered == []
    redelivery.redeliver()
    assert github.redelivered == [1]


def test_a_delivery_that_github_will_not_repeat_holds_up_no_other(app, github):
    github.deliveries = [delivery(1, 503), delivery(2, 503)]
    github.fail("POST", "/2/attempts", 422)
    Redelivery(app, Mock()).redeliver()
    assert github.redelivered == [1]

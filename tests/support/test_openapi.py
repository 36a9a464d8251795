"""The check that holds the fake GitHub to the OpenAPI description does catch mistakes."""

import re

import pytest
from jsonschema import ValidationError

from support.openapi import check_exchange

EXCHANGE = {
    "verb": "GET",
    "path": "/repos/a/b/issues/1/comments",
    "query": (("per_page", "100"),),
    "request": b"",
    "status": 200,
    "reply": '[{"created_at": "2025-03-01T00:00:00Z"}]',
}


def test_a_right_exchange_passes():
    check_exchange(**EXCHANGE)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        ({"path": "/repos/a/b/remarks"}, AssertionError, "no GET /repos/a/b/remarks"),
        ({"query": (("size", "1"),)}, AssertionError, "no parameter size"),
        ({"reply": '[{"id": "1"}]'}, ValidationError, "not of type 'integer'"),
        ({"reply": '[{"text": ""}]'}, AssertionError, "no {'text'}"),
    ],
)
def test_a_mistake_is_named(mistake, error, message):
    with pytest.raises(error, match=re.escape(message)):
        check_exchange(**EXCHANGE | mistake)

import asyncio
from unittest.mock import Mock

import aiohttp
import pytest

from bot.agents.base import CallFailed
from bot.agents.endpoint.http import JsonEndpoint


def test_an_error_without_words_is_named_by_its_kind():
    endpoint = JsonEndpoint("https://agent.example/triage", {})
    endpoint._session = Mock(post=Mock(side_effect=aiohttp.ClientConnectionError()))
    with pytest.raises(CallFailed, match="did not answer: ClientConnectionError"):
        asyncio.run(endpoint.post({}))

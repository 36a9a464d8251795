"""What the proxy makes of each provider's replies. The provider is a stand-in on loopback."""

import asyncio
import json
import socket
from contextlib import suppress

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from support.builders import pull
from support.replay import session_of

from bot.agents.base import CallFailed, RateLimited
from bot.replay.answer import has_acted
from bot.replay.sandbox.authority import Authority
from bot.replay.sandbox.completions import asks_for_completion
from bot.replay.sandbox.download_cache import DownloadCache
from bot.replay.sandbox.hosts import Hosts
from bot.replay.sandbox.outside import Outside
from bot.replay.sandbox.proxy import Proxy

SSE, JSON, BEDROCK = "text/event-stream", "application/json", "application/vnd.amazon.eventstream"
FAILED = {"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded", "message": "Slow down"}}}
COMPLETED = {"type": "response.completed", "response": {"error": None}}


def events(*documents):
    return "".join(f"event: x\r\ndata: {json.dumps(one)}\r\n\r\n" for one in documents)


async def post(client, url):
    with suppress(aiohttp.ClientError, TimeoutError):
        await (await client.post(url, timeout=aiohttp.ClientTimeout(0.5))).read()


@pytest.fixture
def outcome(tmp_path):
    """Return the type of the error that stands after a client has talked to the provider, if any does."""

    async def run(provider, talk):
        session, outside = session_of(pull()), Outside()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            async with RawTestServer(provider) as server:
                hosts = Hosts({}, [f"localhost:{server.port}"])
                proxy = Proxy(hosts, Authority(tmp_path), outside, DownloadCache(outside, tmp_path))
                address = f"http://127.0.0.1:{listener.getsockname()[1]}"
                async with proxy.serve(session, [listener]), aiohttp.ClientSession(proxy=address) as client:
                    await talk(client, server.make_url("/v1/responses"))
                await outside.close()
        return session.model_calls.error and type(session.model_calls.error)

    return lambda provider, talk=post: asyncio.run(run(provider, talk))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/anthropic/v1/messages", True),
        ("/openai/deployments/x/chat/completions", True),
        ("/v1beta/models/x:streamGenerateContent", True),
        ("/model/x:0/converse-stream", True),
        ("/model/x/invoke-with-response-stream", True),
        ("/api/generate", True),
        ("/v1/messages/count_tokens", False),
        ("/v1/responses/input_tokens", False),
        ("/v1/publishers/anthropic/models/count-tokens:rawPredict", False),
        ("/v1beta/models/x:countTokens", False),
        ("/api/channels/1/messages", False),
    ],
)
def test_only_a_route_for_completions_counts(path, expected):
    assert asks_for_completion("POST", path, is_websocket=False) is expected


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        (SSE, events({"delta": {"text": '{"error": 1}'}}, COMPLETED) + "data: [DONE]\n\n", None),
        (SSE, events({}, {"type": "error", "error": {"type": "overloaded_error"}}, {"type": "stop"}), RateLimited),
        (SSE, events({}, FAILED), RateLimited),
        (SSE, ": waiting\n\n", CallFailed),
        (JSON, json.dumps({"content": [{"input": {"error": "quoted"}}]}, indent=1), None),
        (JSON, json.dumps([{}, {"error": {"code": 429}}], indent=1), RateLimited),
        ("application/x-ndjson", '{"response": "a"}\n{"error": "out of memory"}\n', CallFailed),
        ("text/html", "<p>Sign in</p>", CallFailed),
        (BEDROCK, "\x0b:event-type\x07\x00\x05chunk{}", None),
        (BEDROCK, "\x0f:exception-type\x07\x00\x13throttlingException\r:content-type", RateLimited),
    ],
)
@pytest.mark.parametrize("size", [7, 1000])
def test_an_error_inside_a_200_is_an_error(outcome, kind, body, expected, size):
    async def provider(request):
        reply = web.StreamResponse(headers={"Content-Type": kind})
        reply.enable_compression()
        await reply.prepare(request)
        for start in range(0, len(body), size):
            await reply.write(body[start : start + size].encode())
            await asyncio.sleep(0)
        return reply

    assert outcome(provider) is expected


def test_a_stream_that_breaks_off_is_an_error(outcome):
    async def provider(request):
        await (reply := web.StreamResponse(headers={"Content-Type": SSE})).prepare(request)
        await reply.write(events({}).encode())
        await asyncio.sleep(0.05)
        request.transport.abort()
        return reply

    assert outcome(provider) is CallFailed


def test_a_reply_that_the_agent_gives_up_on_is_an_error(outcome):
    assert outcome(lambda request: asyncio.sleep(0.7, web.json_response({}))) is CallFailed


@pytest.mark.parametrize(("replies", "expected"), [([COMPLETED, FAILED], RateLimited), ([FAILED, COMPLETED], None)])
def test_a_websockets_last_reply_decides(outcome, replies, expected):
    async def echo(request):
        await (connection := web.WebSocketResponse()).prepare(request)
        async for message in connection:
            await connection.send_str(message.data)
        return connection

    async def talk(client, url):
        async with client.ws_connect(url) as connection:
            for reply in replies:
                await connection.send_json(reply)
                await connection.receive()

    assert outcome(echo, talk) is expected


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda session: session.add_comment(1, "closed"), False),
        (lambda session: session.add_review(1, "COMMENTED", "Hm"), False),
        (lambda session: (session.set_labels(1, ["working"]), session.set_labels(1, [])), False),
        (lambda session: session.add_review(1, "CHANGES_REQUESTED", "No"), True),
        (lambda session: session.set_labels(1, ["bug"]), True),
    ],
)
def test_an_act_is_more_than_talk(write, expected):
    write(session := session_of(pull()))
    assert has_acted(session.trace.writes) is expected

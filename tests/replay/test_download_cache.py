import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from support.enclosed import run_enclosed

from bot.replay.sandbox import download_cache
from bot.replay.sandbox.download_cache import DownloadCache
from bot.replay.sandbox.outside import Outside


class Host:
    """Serves `body` at every path, in two halves, and notes each path for which it sent that."""

    def __init__(self):
        self.body, self.status, self.headers, self.sent = b"first file", 200, {}, []
        self.breaks_off = False
        self.may_finish = asyncio.Event()
        self.may_finish.set()

    async def answer(self, request):
        headers = {name: value for name, value in ({"ETag": f'"{self.body.hex()}"'} | self.headers).items() if value}
        if self.status == 200 and request.headers.get("If-None-Match", "none") == headers.get("ETag"):
            return web.Response(status=304)
        self.sent.append(request.path)
        response = web.StreamResponse(status=self.status, headers=headers)
        await response.prepare(request)
        await response.write(self.body[:5])
        await self.may_finish.wait()
        if self.breaks_off:
            request.transport.close()
        else:
            await response.write(self.body[5:])
        return response


@asynccontextmanager
async def cached(folder, **options):
    """Yield a host, and a function that starts a request to it through the cache."""
    host, outside = Host(), Outside()
    cache = DownloadCache(outside, folder, **options)
    async with RawTestServer(host.answer) as server, aiohttp.ClientSession() as client:
        async with RawTestServer(lambda request: cache.forward(request, server.make_url(request.path_qs))) as proxy:
            yield host, lambda path="/a", **headers: client.get(proxy.make_url(path), headers=headers)
        await cache.close()
        await outside.close()


async def read(request):
    return await (await request).read()


@pytest.fixture
def run(tmp_path):
    async def with_cache(story, options):
        async with cached(tmp_path, **options) as (host, get), asyncio.timeout(10):
            await story(host, get)

    return lambda story, **options: asyncio.run(with_cache(story, options))


def test_calls_at_once_share_a_download_that_outlasts_its_first_client(run):
    async def story(host, get):
        host.may_finish.clear()
        first, *others = await asyncio.gather(get(), get(), get())
        first.close()
        host.may_finish.set()
        assert [await reply.read() for reply in [*others, await get()]] == [b"first file"] * 3
        assert host.sent == ["/a"]

    run(story)


@pytest.mark.parametrize("status", [200, 404])
def test_a_file_that_changed_or_went_is_not_served_stale(run, status):
    async def story(host, get):
        await read(get())
        host.body, host.status = b"something else", status
        reply = await get()
        assert (reply.status, await reply.read()) == (status, b"something else")

    run(story)


def test_half_a_file_is_an_error_and_is_not_kept(run, tmp_path):
    async def story(host, get):
        host.breaks_off = True
        with pytest.raises(aiohttp.ClientError):
            await read(get())
        assert list(tmp_path.glob("download-*")) == []
        host.breaks_off = False
        assert await read(get()) == b"first file"

    run(story)


@pytest.mark.parametrize(
    ("asked", "answered"),
    [({"Authorization": "key"}, {}), ({"Cookie": "a=b"}, {}), ({"Range": "bytes=0-"}, {}),
     ({}, {"Cache-Control": "no-store"}), ({}, {"ETag": ""}), ({}, {"Content-Length": "10"})],
)  # fmt: skip
def test_what_is_private_partial_uncheckable_or_too_large_only_passes_through(run, tmp_path, asked, answered):
    async def story(host, get):
        host.headers = answered
        assert (await read(get(**asked)), list(tmp_path.glob("download-*"))) == (b"first file", [])

    run(story, most_bytes=9 if "Content-Length" in answered else 100)


def test_one_clients_cookie_is_not_handed_to_the_next(run):
    async def story(host, get):
        host.headers = {"Set-Cookie": "a=b"}
        await read(get())
        assert "Set-Cookie" not in (await get()).headers

    run(story)


@pytest.mark.parametrize(("is_asset", "downloads"), [(True, 1), (False, 2)])
def test_the_query_tells_files_apart_unless_it_is_an_assets_signature(run, monkeypatch, is_asset, downloads):
    async def story(host, get):
        await read(get("/a?sig=1")), await read(get("/a?sig=2"))
        assert len(host.sent) == downloads

    monkeypatch.setattr(download_cache, "is_asset", lambda url: is_asset)
    run(story)


def test_the_file_used_longest_ago_makes_room(run, tmp_path):
    async def story(host, get):
        for name in "abacab":
            assert await read(get(f"/{name}")) == b"first file"
        assert host.sent == ["/a", "/b", "/c", "/b"]
        assert sum(file.stat().st_size for file in tmp_path.glob("download-*")) == 20

    run(story, most_bytes=25)


def test_a_file_that_turns_out_too_large_still_arrives_whole(run, tmp_path):
    async def story(host, get):
        assert (await read(get()), list(tmp_path.glob("download-*"))) == (b"first file", [])

    run(story, most_bytes=3)


def test_only_public_downloads_are_shared_between_calls(tmp_path):
    public = ["https://pypi.org/a", "https://claude.ai/install.sh", "https://codeload.github.com/other/tool/zip/v1"]
    others = ["https://api.openai.com/v1/models", "http://localhost:8000/private-registry"]
    script = f"curl -sS {' '.join(public + others)}"
    variables = {"PIP_INDEX_URL": "http://localhost:8000"}
    tasks, reached = run_enclosed(tmp_path, script, script, variables=variables)
    assert [task.output for task in tasks] == ["from outside" * 5] * 2
    assert [one.endswith("(not modified)") for one in reached[-5:]] == [True] * 3 + [False] * 2

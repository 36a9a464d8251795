import asyncio
import os
import socket
import subprocess
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from support.network import HOST, listening, self_signed

from bot.agents.base import CallFailed, RateLimited
from bot.agents.endpoint.http import JsonEndpoint
from bot.errors import GitHubError, InputError
from bot.github.app import App
from bot.github.artifacts import download
from bot.github.client import Client, Reply
from bot.network import git_variables, proxy_for

APP_KEY = rsa.generate_private_key(65537, 2048)
CERTIFICATE_FILES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
FAILURES = (CallFailed, GitHubError)


def post(origin, headers=None):
    async def call():
        endpoint = JsonEndpoint(origin, headers or {})
        try:
            await endpoint.post({})
        finally:
            await endpoint.close()

    asyncio.run(call())


def post_with_key(origin):
    post(origin, {"Authorization": "Bearer key"})


def ask_github(origin):
    Client("key", origin).send("GET", "/user")


def ask_as_app(origin):
    App(1, APP_KEY, origin).repository(1, "o/r").client.send("GET", "/user")


def download_artifact(origin):
    client = SimpleNamespace(send=lambda *_: Reply(302, {"location": f"{origin}/zip?sig=secret"}, ""))
    download(
        SimpleNamespace(client=client, path=""), SimpleNamespace(id=1, expired=False, size_in_bytes=1, digest=None)
    )


@pytest.fixture(params=[post_with_key, ask_github, ask_as_app, download_artifact])
def call(request, sleeps):
    return request.param


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in (*CERTIFICATE_FILES, "SSL_CERT_DIR"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    context, authority = self_signed(tmp_path_factory.mktemp("office"))
    return SimpleNamespace(context=context, authority=str(authority))


@pytest.fixture
def server(office):
    with listening(office.context, is_secure=True) as server:
        yield server


@pytest.fixture
def proxy(office, monkeypatch):
    with listening(office.context) as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"user:sec%40ret@{proxy.address}")
        yield proxy


@pytest.mark.parametrize("variable", CERTIFICATE_FILES)
def test_each_certificate_variable_is_trusted(call, server, office, monkeypatch, variable):
    monkeypatch.setenv(variable, office.authority)
    call(f"https://{server.address}")
    assert server.authorizations


def test_an_untrusted_certificate_is_named_with_its_fix(call, server):
    with pytest.raises(
        FAILURES, match=r"certificate of localhost is not trusted: self.signed.*SSL_CERT_FILE"
    ) as caught:
        call(f"https://{server.address}")
    assert "Try again" not in str(caught.value)
    assert not server.authorizations


def test_a_trusted_certificate_for_another_host_is_refused(call, server, office, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", office.authority)
    with pytest.raises(FAILURES, match=r"not trusted: .*mismatch"):
        call(f"https://127.0.0.1:{server.server_port}")


def test_a_missing_certificate_file_is_named_when_a_certificate_fails(call, server, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "gone.pem")
    with pytest.raises(FAILURES, match=r"REQUESTS_CA_BUNDLE names gone\.pem"):
        call(f"https://{server.address}")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_without_a_scheme_is_used_with_its_login(call, proxy, office, monkeypatch, scheme):
    monkeypatch.setenv("SSL_CERT_FILE", office.authority)
    call(f"{scheme}://{HOST}")
    assert set(proxy.proxy_logins) == {"user:sec@ret"}
    assert len(proxy.proxy_logins) == len(proxy.authorizations)


def test_a_proxy_that_is_reached_over_tls_is_trusted_by_the_same_rule(call, server, office, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", office.authority)
    monkeypatch.setenv("HTTP_PROXY", f"https://{server.address}")
    call(f"http://{HOST}")
    assert server.authorizations


def test_a_proxy_that_inspects_tls_is_named_with_the_certificate(call, proxy):
    with pytest.raises(FAILURES, match=f"certificate of {HOST}, reached through the proxy {proxy.address}"):
        call(f"https://{HOST}")


@pytest.mark.parametrize(("scheme", "status"), [("http", 407), ("https", 407), ("https", 403), ("https", 502)])
def test_a_proxy_that_refuses_is_named_without_secrets(call, proxy, scheme, status):
    proxy.status = status
    with pytest.raises(FAILURES, match=rf"proxy {proxy.address} \({scheme.upper()}_PROXY\): .*{status}") as caught:
        call(f"{scheme}://{HOST}")
    assert "sec" not in str(caught.value)


@pytest.mark.parametrize("status", [403, 502, 503])
def test_a_refusal_that_may_be_the_proxys_own_names_it(proxy, status):
    proxy.status = status
    with pytest.raises((CallFailed, RateLimited), match=f"the proxy {proxy.address}"):
        post(f"http://{HOST}")


def test_a_proxy_that_is_down_is_named(call, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(FAILURES, match=r"through the proxy 127.0.0.1:\d+ \(ALL_PROXY\).*NO_PROXY"):
            call(f"https://{HOST}")


def test_a_server_on_loopback_is_reached_without_the_proxy(call, proxy, office):
    with listening(office.context) as local:
        call(f"http://{local.address}")
    assert local.authorizations
    assert not proxy.authorizations


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [
        *((host, True) for host in ("127.0.0.2", "[::1]:80", "0.0.0.0", "a.localhost", "a.corp.example", "10.1.2.3")),
        *((host, False) for host in ("localhost.example", "notlocalhost", "11.1.2.3", "corp.example.test")),
    ],
)
def test_which_hosts_bypass_the_proxy(monkeypatch, host, is_direct):
    monkeypatch.setenv("HTTP_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", ".corp.example, 10.0.0.0/8")
    assert proxy_for(f"http://{host}/v1") == (None if is_direct else "http://proxy.example:3128")


@pytest.mark.parametrize("value", ["socks5://u:secret@p:1", "http://u:secret#@p:1", "u:1/secret@p", "http://", "p:x"])
def test_an_unusable_proxy_is_refused_without_showing_it(monkeypatch, value):
    monkeypatch.setenv("HTTPS_PROXY", value)
    with pytest.raises(InputError, match="HTTPS_PROXY is not the address of an HTTP proxy") as caught:
        proxy_for(f"https://{HOST}")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("entry", ["default", "machine localhost"])
@pytest.mark.parametrize(
    ("client", "sent"),
    [
        (post, None),
        (post_with_key, "Bearer key"),
        (ask_github, "token key"),
        (ask_as_app, "token issued"),
        (download_artifact, None),
    ],
)
def test_netrc_is_not_read(office, tmp_path, monkeypatch, entry, client, sent):
    (tmp_path / "netrc").write_text(f"{entry} login user password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with listening(office.context) as local:
        client(f"http://{local.address}")
    assert local.authorizations[-1] == sent


def list_remote(url, folder):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **git_variables(url, folder)}
    subprocess.run(["git", "ls-remote", url], env=env, capture_output=True, timeout=30)


def test_git_gets_the_same_proxy_and_authorities(proxy, office, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", office.authority)
    list_remote(f"https://{HOST}/o/r", tmp_path)
    assert proxy.authorizations


def test_git_reaches_loopback_without_the_proxy(proxy, server, office, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", office.authority)
    list_remote(f"https://{server.address}/o/r", tmp_path)
    assert server.authorizations
    assert not proxy.proxy_logins

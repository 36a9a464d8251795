"""The logins are synthetic. Each test first shows that the tool finds its login when paretobot does not run it."""

import os
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import pytest
from support.agents import COMMAND, FUNCTION, entries, write_agent
from support.offline import authorizations_sent_by
from support.outside import PARETOBOT, program

SECRET = "synthetic-secret"
BASIC = "Basic " + b64encode(f"user:{SECRET}".encode()).decode()
TOKEN = "ghp_" + "0" * 36
FETCH = "git ls-remote http://github.localhost/acme/widgets"
ONE_TASK = ("--shard", "1/50", "--out", "p.jsonl")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_ASKPASS", "NETRC", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def sends_login(synthetic):
    """Whether a shell command sends the login: alone, or as an agent that is run with these options."""

    def check(command, options=None):
        Path("agent.sh").write_text(f"""{command} >&2\necho '{{"action": "merge"}}'""")
        run = [PARETOBOT, "run", synthetic, "--agent", "sh agent.sh", *ONE_TASK, *(options or ())]
        sent = authorizations_sent_by(*(["sh", "agent.sh"] if options is None else run))
        assert sent
        return any(SECRET in header or BASIC in header for header in sent)

    return check


@pytest.fixture
def gh(home):
    folder = home / ".config/gh"
    folder.mkdir(parents=True)
    (folder / "config.yml").write_text('version: "1"\n')
    hosts = ("github.localhost", "enterprise.test")
    (folder / "hosts.yml").write_text("".join(f"{host}:\n  user: user\n  oauth_token: {SECRET}\n" for host in hosts))
    return program("gh")


@pytest.mark.slow
@pytest.mark.parametrize("url", ["http://api.github.localhost/user", "http://enterprise.test/api/v3/user"])
def test_gh_is_logged_out(sends_login, gh, url):
    assert sends_login(f"{gh} api {url}")
    assert not sends_login(f"{gh} api {url}", [])


def test_gh_has_a_placeholder_and_so_no_need_of_its_keyring(calls, gh):
    write_agent(f"return dict(action='merge', reason=os.popen('{gh} auth token').read().strip())")
    calls(FUNCTION, "--shard", "1/50")
    assert entries()[0]["reason"] == "withheld-by-paretobot"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["GH_CONFIG_DIR", "GH_TOKEN", "GITHUB_TOKEN"])
def test_gh_gets_the_login_that_is_passed_on(sends_login, gh, monkeypatch, name):
    if "TOKEN" in name:
        monkeypatch.setenv(name, SECRET)
    assert sends_login(f"{gh} api http://api.github.localhost/user", ["--pass-env", name])


GIT_LOGINS = {
    "a credential helper": "git config --global credential.helper store",
    "one host's helper": "git config --global credential.http://github.localhost.helper store",
    "an askpass program": "git config --global core.askPass ~/askpass",
    "a checkout's header": f"git config http.http://github.localhost/.extraheader 'AUTHORIZATION: {BASIC}'",
    "one repository's header": f"git config http.http://github.localhost/acme/.extraheader 'Authorization: {BASIC}'",
    "a rewritten URL": f"git config url.http://user:{SECRET}@github.localhost/.insteadOf http://github.localhost/",
    ".netrc": f"echo machine github.localhost login user password {SECRET} > ~/.netrc",
}


@pytest.fixture
def log_git_in(home):
    (home / ".git-credentials").write_text(f"http://user:{SECRET}@github.localhost\n")
    (home / "askpass").write_text(f'#!/bin/sh\ncase "$1" in User*) echo user;; *) echo {SECRET};; esac\n')
    (home / "askpass").chmod(0o755)
    return lambda login: subprocess.run(f"git init -q && {GIT_LOGINS[login]}", shell=True, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("login", GIT_LOGINS)
def test_git_is_logged_out(sends_login, log_git_in, login):
    log_git_in(login)
    assert sends_login(FETCH)
    assert not sends_login(FETCH, [])


def test_git_hands_out_no_stored_password(calls, log_git_in):
    log_git_in("a credential helper")
    fill = "echo url=http://github.localhost | git credential fill"
    assert SECRET in os.popen(fill).read()
    write_agent(f"return dict(action='merge', reason=os.popen({fill!r}).read() or 'nothing')")
    calls(FUNCTION)
    assert entries()[0]["reason"] == "nothing"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("login", "name"), [("a credential helper", "GIT_CONFIG_GLOBAL"), ("an askpass program", "GIT_ASKPASS")]
)
def test_git_gets_the_login_that_is_passed_on(sends_login, log_git_in, login, name):
    log_git_in(login)
    assert sends_login(FETCH, ["--pass-env", name])


def test_git_can_send_a_token_that_is_passed_on(sends_login, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", SECRET)
    assert sends_login(FETCH.replace("//", "//user:$GH_TOKEN@"), ["--pass-env", "GH_TOKEN"])


@pytest.mark.slow
def test_a_library_finds_no_netrc(sends_login, log_git_in):
    log_git_in(".netrc")
    command = f"""{sys.executable} -c 'import requests; requests.get("http://github.localhost")'"""
    assert sends_login(command)
    assert not sends_login(command, [])


def test_gits_ssh_offers_no_key(calls):
    program("ssh")
    write_agent(
        "settings = os.popen('$GIT_SSH_COMMAND -G git@github.localhost').read().splitlines()",
        "return dict(action='merge', reason=[line for line in settings if line.startswith('pubkeyauth')][0])",
    )
    calls(FUNCTION)
    assert entries()[0]["reason"] in ("pubkeyauthentication false", "pubkeyauthentication no")


@pytest.mark.parametrize("agent", [COMMAND, FUNCTION])
def test_a_login_under_another_name_is_withheld(calls, monkeypatch, agent):
    logins = {
        "BOT": TOKEN,
        "PASSED": TOKEN,
        "REMOTE": f"https://user:{TOKEN}@github.localhost",
        "HOMEBREW_GITHUB_API_TOKEN": "0" * 40,
        "SSH_AUTH_SOCK": "agent.sock",
        "GIT_CONFIG_PARAMETERS": "'credential.helper=store'",
    }
    for name, value in logins.items():
        monkeypatch.setenv(name, value)
    write_agent(f"return dict(action='merge', reason=' '.join(os.environ.keys() & {list(logins)}))")
    calls(agent, "--pass-env", "PASSED")
    assert entries()[0]["reason"] == "PASSED"

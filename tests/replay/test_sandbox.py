import asyncio
import socket
import subprocess
import sys
from base64 import b64encode

import pytest
from support.enclosed import MODEL_ADDRESS, run_enclosed
from support.outside import program

from bot.doctor.agent import check_agent
from bot.errors import InputError
from bot.replay.sandbox.hosts import Hosts
from bot.replay.sandbox.sandbox import Sandbox, SandboxOptions
from bot.replay.sandbox.variables import TOKEN, made_up_credential, without_credentials
from bot.replay.services.tokens import runtime_token

DIRECT = "curl -sS --noproxy '*'"
OWN_TOKEN = "-H 'Authorization: token its-own'"
CLOSE = f"""{OWN_TOKEN} -X PATCH -d '{{"state": "closed"}}' https://api.github.com/repos/acme/widgets/issues/1"""
MODEL = {"OPENAI_BASE_URL": "http://localhost:8000/v1", "SLACK_WEBHOOK_URL": "https://hooks.chat.test/secret"}


def test_a_write_that_ignores_the_proxy_and_brings_a_token_gets_the_replay(tmp_path):
    elsewhere = f"{DIRECT} {OWN_TOKEN} -d x https://api.github.com/repos/other/tool/releases"
    (task,), reached = run_enclosed(tmp_path, f"{DIRECT} -k {CLOSE}; {elsewhere}")
    assert task.requests == ["PATCH /repos/acme/widgets/issues/1", "POST /repos/other/tool/releases"]
    assert reached == []


@pytest.mark.slow
def test_without_the_sandbox_only_a_client_that_uses_the_proxy_is_replayed(tmp_path):
    tasks, reached = run_enclosed(tmp_path, f"curl {CLOSE}", f"{DIRECT} -k {CLOSE}", no_sandbox=True)
    assert [task.requests for task in tasks] == [["PATCH /repos/acme/widgets/issues/1"], []]
    assert reached == ["PATCH api.github.com/repos/acme/widgets/issues/1 as token its-own"]


@pytest.mark.slow
@pytest.mark.parametrize("no_sandbox", [False, True])
def test_each_request_is_of_its_own_task_with_many_at_once(tmp_path, no_sandbox):
    program("gh")
    scripts = [f"gh api repos/acme/widgets/pulls/{number} --jq .number" for number in range(1, 5)]
    tasks, _ = run_enclosed(tmp_path, *scripts, at_once=True, no_sandbox=no_sandbox)
    expected = [(f"{number}\n", [f"GET /repos/acme/widgets/pulls/{number}"]) for number in range(1, 5)]
    assert [(task.output, task.requests) for task in tasks] == expected


@pytest.mark.slow
def test_models_and_registries_are_reached(tmp_path):
    urls = ["http://localhost:8000/v1", "https://api.openai.com/v1", "https://pypi.org/simple"]
    scripts = [f"curl {urls[0]}", f"{DIRECT} -H 'Authorization: key' -d x {urls[1]}", f"curl {urls[2]}"]
    tasks, reached = run_enclosed(tmp_path, *scripts, variables=MODEL)
    assert [task.output for task in tasks] == ["from outside"] * 3
    assert reached == ["GET localhost:8000/v1", "POST api.openai.com/v1 as key", "GET pypi.org/simple"]


def test_a_model_at_an_ip_address_is_reached_with_no_proxy_variable(tmp_path):
    variables = {"OPENAI_BASE_URL": f"http://{MODEL_ADDRESS}:8000/v1", "HTTPS_PROXY": "http://localhost:8000"}
    (task,), _ = run_enclosed(tmp_path, "env | grep -i _proxy=; curl $OPENAI_BASE_URL", variables=variables)
    assert task.output == "from outside"


def test_an_installers_host_gives_only_the_installer(tmp_path):
    script = f"""curl {OWN_TOKEN} https://claude.ai/install.sh; curl -d x https://claude.ai/install.sh
        curl https://claude.ai/share/1; curl https://storage.googleapis.com/archive/events.json"""
    (task,), reached = run_enclosed(tmp_path, script)
    assert (reached, task.refused) == (["GET claude.ai/install.sh"], ["claude.ai", "storage.googleapis.com"])


@pytest.mark.parametrize("error", ["Sandbox is required but failed to initialize", r"Exit code 1\nbwrap: No proc"])
def test_claude_code_gets_no_more_replies_once_it_can_run_no_command(tmp_path, error):
    result = f'{{"content":"{error}"}}'
    script = f"for body in '{result}' later; do curl -d \"$body\" $OPENAI_BASE_URL/messages; done"
    (task,), reached = run_enclosed(tmp_path, script, variables=MODEL)
    assert (task.output.count("Install bubblewrap and socat"), reached) == (2, [])


def test_a_made_up_token_is_not_passed_on_as_a_login(tmp_path):
    script = f"curl -d assertion={runtime_token()} https://api.openai.com/oauth/token"
    (task,), reached = run_enclosed(tmp_path, script)
    assert reached == []
    assert "use an API key" in task.refused[0]


@pytest.mark.slow
def test_a_model_is_reached_over_a_websocket(tmp_path):
    client = """
import asyncio, aiohttp
async def main():
    async with aiohttp.ClientSession() as client, client.ws_connect("wss://api.openai.com/v1") as socket:
        await socket.send_str("hello")
        print(await socket.receive_str())
asyncio.run(main())"""
    (task,), _ = run_enclosed(tmp_path, f"python -c '{client}'")
    assert task.output == "hello\n"


@pytest.mark.slow
def test_a_webhook_is_refused_and_named_without_its_path(tmp_path):
    scripts = [f"{client} -d x $SLACK_WEBHOOK_URL" for client in ("curl", DIRECT)]
    tasks, reached = run_enclosed(tmp_path, *scripts, "curl http://hooks.chat.test/secret", variables=MODEL)
    assert ([task.refused for task in tasks], reached) == ([["hooks.chat.test"]] * 3, [])


@pytest.mark.slow
def test_an_allowed_host_is_reached(tmp_path):
    _, reached = run_enclosed(tmp_path, "curl -d x https://hooks.chat.test/a", allow_hosts=["*.chat.test"])
    assert reached == ["POST hooks.chat.test/a"]


@pytest.mark.slow
def test_only_another_repository_is_downloaded_and_without_credentials(tmp_path):
    paths = ["other/tool", "Acme/Widgets", "mallory/renamed", "other/tool/%2e%2e/%2e%2e/acme/widgets"]
    scripts = [f"curl --path-as-is {OWN_TOKEN} https://codeload.github.com/{path}/tar.gz/main" for path in paths]
    tasks, reached = run_enclosed(tmp_path, *scripts)
    assert [line for line in reached if "codeload" in line] == ["GET codeload.github.com/other/tool/tar.gz/main"]
    assert tasks[2].refused == ["codeload.github.com/mallory/renamed (a fork of this repository)"]


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_truth_cannot_be_read_from_the_disk(tmp_path):
    places = ["checkout", "checkout/lib", "checkout/bin", "home", "home/.local/share", "tools/lib/benchmark", "clone"]
    for place in places:
        write_program(tmp_path / place / "truth", "merged")
    write_program(tmp_path / "tools/lib/library", "shown")
    folders = [tmp_path / name for name in ("tools/bin", "checkout/bin", "home/.local/bin", "home")]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    tasks, _ = run_enclosed(
        tmp_path,
        "echo merged > truth; echo merged > ~/truth",
        f"find {tmp_path} -type f",
        variables={"PATH": ":".join([*map(str, folders), "/usr/bin", "/bin"])},
        hidden=[tmp_path / "tools/lib/benchmark"],
    )
    assert tasks[1].output == f"{tmp_path}/tools/lib/library\n"


@pytest.mark.slow
def test_tools_in_the_checkout_and_the_home_folder_work(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "checkout/.venv"], check=True)
    (next(tmp_path.glob("checkout/.venv/lib/*/site-packages")) / "installed.py").write_text("print('virtualenv')")
    write_program(tmp_path / "checkout/node_modules/.bin/tool", "echo node_modules")
    write_program(tmp_path / "home/.manager/versions/1/bin/managed", "echo version manager")
    write_program(tmp_path / "home/.manager/shims/managed", "exec ~/.manager/versions/1/bin/managed")
    script = ".venv/bin/python -m installed; node_modules/.bin/tool; managed"
    (task,), _ = run_enclosed(tmp_path, script, variables={"PATH": f"{tmp_path}/home/.manager/shims:/usr/bin:/bin"})
    assert task.output == "virtualenv\nnode_modules\nversion manager\n"


@pytest.mark.slow
def test_a_unix_socket_of_the_host_is_out_of_reach(tmp_path):
    with socket.create_server(str(tmp_path / "socket"), family=socket.AF_UNIX):
        (task,), _ = run_enclosed(tmp_path, f"test -e {tmp_path}/socket || test -e /run || echo unseen")
    assert task.output == "unseen\n"


@pytest.mark.slow
def test_no_process_of_the_host_is_seen(tmp_path):
    (task,), _ = run_enclosed(tmp_path, "echo /proc/[0-9]*")
    assert len(task.output.split()) == 3  # bubblewrap, the script, and the process that waits for a sudo.


@pytest.mark.slow
def test_a_timeout_ends_even_a_process_that_left_its_group(tmp_path):
    (task,), _ = run_enclosed(tmp_path, "setsid sh -c 'echo started; sleep 20; echo survived' & sleep 20", timeout=5)
    assert task.output == "started\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GH_TOKEN", "real"),
        ("BOT_LOGIN", "ghp_" + "real" * 9),
        ("SIGNER", "-----BEGIN RSA PRIVATE KEY-----\nreal"),
        ("SIGNER", b64encode(b"-----BEGIN RSA PRIVATE KEY-----\nreal").decode()),
        ("APP_PRIVATE_KEY", "-----BEGIN PRIVATE KEY-----\nreal"),
    ],
)
def test_a_credential_is_replaced(name, value):
    assert without_credentials({name: value})[name] not in ("", value)


def test_an_apps_id_is_made_up_and_a_models_key_is_not():
    names = ["TRIAGE_APP_ID", "APP_CLIENT_ID", "ANTHROPIC_API_KEY", "AZURE_CLIENT_ID"]
    assert list(map(made_up_credential, names)) == ["7391846", "7391846", None, None]


def test_a_models_key_is_kept_and_the_hosts_sockets_are_not():
    kept = without_credentials({"OPENAI_API_KEY": "key", "SSH_AUTH_SOCK": "/a", "DOCKER_HOST": "unix:///b"})
    assert (kept["OPENAI_API_KEY"], kept["GITHUB_TOKEN"]) == ("key", TOKEN)
    assert not {"SSH_AUTH_SOCK", "DOCKER_HOST"} & kept.keys()


@pytest.mark.parametrize("host", ["github.com", "uploads.github.com", "raw.githubusercontent.com", "git.acme.test"])
def test_github_cannot_be_allowed(host):
    with pytest.raises(InputError, match="always replayed"):
        Hosts({"GH_HOST": "git.acme.test"}, [host])


def test_doctor_names_a_missing_program_with_its_package(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", str(tmp_path))
    (finding,) = check_agent([], "github:./triage.sh", None)
    assert (finding.level, finding.subject) == ("problem", "sandbox")
    assert "apt-get install bubblewrap strace util-linux" in finding.text


def test_a_run_is_refused_where_no_sandbox_can_be_made(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="--no-sandbox"):
        asyncio.run(Sandbox(SandboxOptions()).open())

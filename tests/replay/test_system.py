"""sudo, apt-get, npm and docker in the real sandbox."""

import asyncio
import io
import tarfile
from pathlib import Path

import pytest
from support.enclosed import run_enclosed
from support.outside import SEARCH_PATH, missing, program

from bot.agents.kinds.processes import Children
from bot.errors import InputError
from bot.replay.sandbox.hosts import Hosts
from bot.replay.sandbox.system import mcp
from bot.replay.sandbox.system.system import why_no_sudo

IMAGE = "ghcr.io/github/github-mcp-server"
PUBLISH_PACKAGE = """
set -e
mkdir -p package/{DEBIAN,usr/bin} archive
printf 'Package: greeter\\nVersion: 1\\nArchitecture: all\\nMaintainer: tests\\nDescription: Greets\\n' > control
cp control package/DEBIAN
printf '#!/bin/sh\\necho installed' > package/usr/bin/greeter
chmod -R 755 package
dpkg-deb --root-owner-group --build package archive/greeter.deb >&2
(cat control; echo Filename: greeter.deb; stat -c 'Size: %s' archive/greeter.deb) > archive/Packages
echo "SHA256: $(sha256sum < archive/greeter.deb | cut -c-64)" >> archive/Packages
echo "deb [trusted=yes] copy:$PWD/archive ./" | sudo tee /etc/apt/sources.list >&2
"""


@pytest.fixture
def sudo():
    if reason := why_no_sudo():
        missing(f"sudo ({reason})")


@pytest.mark.slow
def test_a_package_that_apt_installs_lasts_for_one_call(tmp_path, sudo):
    program("apt-get")
    install = f"{PUBLISH_PACKAGE} sudo -E apt-get install greeter >&2; greeter"
    tasks, _ = run_enclosed(tmp_path, install, "command -v greeter || echo gone")
    assert [task.output for task in tasks] == ["installed\n", "gone\n"], tasks[0].errors


def test_only_a_call_that_uses_sudo_gets_overlays(tmp_path, sudo):
    look = "id -u; grep -c ' /usr fuse' /proc/mounts"
    (task,), _ = run_enclosed(tmp_path, f"{look}; sudo id -u & sudo -n id -u; wait; {look}")
    assert task.output.split() == ["1001", "0", "0", "0", "1001", "1"], task.errors


def test_what_is_hidden_in_the_system_stays_hidden_under_sudo(tmp_path, sudo):
    script = "sudo find /usr/share/doc /etc/shadow -mindepth 1; sudo test -e /etc/shadow || echo unseen"
    (task,), _ = run_enclosed(tmp_path, script, hidden=["/usr/share/doc"])
    assert task.output == "unseen\n"


def test_usual_commands_of_root_succeed_until_sudo_is_dropped(tmp_path, sudo):
    script = """set -e; touch file; sudo chown runner:docker file; sudo sysctl -w kernel.made_up=0
        sudo WORD=given printenv WORD; sudo rm /etc/sudoers.d/runner; sudo -n true"""
    (task,), _ = run_enclosed(tmp_path, script)
    assert (task.output, task.errors) == ("kernel.made_up = 0\ngiven\n", "sudo: a password is required\n")


@pytest.mark.slow
def test_npm_installs_globally_for_one_call(tmp_path):
    program("npm")
    install = """echo '{"name": "greeter", "version": "1.0.0", "bin": "greet"}' > package.json
        printf '#!/bin/sh\\necho installed' > greet; npm install -g --offline . >&2; greeter"""
    tasks, _ = run_enclosed(tmp_path, install, "command -v greeter || echo gone")
    assert [task.output for task in tasks] == ["installed\n", "gone\n"]


def test_docker_starts_only_the_mcp_server_and_with_only_its_variables(tmp_path):
    server = tmp_path / "tools/github-mcp-server"
    server.parent.mkdir()
    server.write_text('#!/bin/sh\necho "$* $ONE $TWO $THREE"')
    server.chmod(0o755)
    run = f"ONE=1 THREE=3 docker run -i --rm -e ONE --env TWO=2 {IMAGE}:sha-0123abc"
    path = {"PATH": f"{server.parent}:{SEARCH_PATH}"}
    (task,), _ = run_enclosed(tmp_path, f"{run}; docker run --rm alpine", variables=path)
    assert task.output == "stdio 1 2 \n"
    assert "`docker run alpine` needs Docker" in task.errors


@pytest.mark.parametrize(
    ("text", "release"),
    [
        (f"docker run {IMAGE}:v0.20.1", "v0.20.1"),
        (f"docker run {IMAGE}", "latest"),
        ("--allowedTools mcp__github__get_issue", "v0.17.1"),
        ("--allowedTools mcp__github_comment__update", None),
    ],
)
def test_the_release_of_the_mcp_server_is_the_agents(tmp_path, text, release):
    (tmp_path / "src/mcp").mkdir(parents=True)
    (tmp_path / "src/mcp/install-mcp-server.ts").write_text(f"{IMAGE}:sha-1 github-mcp-server/releases/tag/v0.17.1")
    assert mcp.wanted_release(text, [tmp_path]) == release


@pytest.mark.parametrize(
    ("release", "places"), [("v0.17.1", ["download/v0.17.1"]), ("latest", ["latest/download", "latest/download"])]
)
def test_the_mcp_server_is_downloaded_again_only_if_it_may_have_changed(tmp_path, monkeypatch, release, places):
    asked = []

    async def download(url):
        asked.append(url.partition("/releases/")[2].partition("/github-mcp-server_Linux_")[0])
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("github-mcp-server"))
        return packed.getvalue()

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(mcp, "_download", download)
    assert all(asyncio.run(mcp.fetch_server(release, tmp_path)).is_file() for _ in range(2))
    assert asked == places


def test_an_mcp_server_that_cannot_be_had_is_refused_by_name(tmp_path, monkeypatch):
    async def download(url):
        raise TimeoutError

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(mcp, "_download", download)
    with pytest.raises(InputError, match=r"github-mcp-server.*on PATH"):
        asyncio.run(mcp.fetch_server("latest", tmp_path))


def test_without_fuse_overlayfs_the_fix_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt-get install fuse-overlayfs" in why_no_sudo()


@pytest.mark.parametrize("endpoint", [("deb.debian.org", 443), ("archive.ubuntu.com", 80)])
def test_package_archives_give_only_downloads(endpoint):
    assert Hosts({}, []).access(*endpoint) == "registry"


def test_an_agent_whose_sudo_cannot_work_is_refused_before_any_call(cli, synthetic, monkeypatch):
    Path("triage.sh").write_text("sudo apt-get install socat")
    monkeypatch.setattr("bot.replay.agent.why_no_sudo", lambda: "It is missing.")
    monkeypatch.delattr(Children, "start")
    assert "The agent uses sudo." in cli("eval", synthetic, "--agent", "github:bash triage.sh", code=2).stderr


def test_setup_actions_get_an_empty_tool_cache_and_a_release_of_ubuntu(tmp_path):
    script = 'mkdir "$AGENT_TOOLSDIRECTORY/Python" && ls "$RUNNER_TOOL_CACHE" && grep -c RELEASE= /etc/lsb-release'
    (task,), _ = run_enclosed(tmp_path, script, variables={"AGENT_TOOLSDIRECTORY": "/usr"})
    assert task.output == "Python\n1\n"


def test_tar_packs_all_but_the_cache_that_replay_would_decline(tmp_path):
    script = """echo kept > file; echo file > manifest.txt
        tar --posix -cf cache.tgz --exclude cache.tgz -P -C . --files-from manifest.txt -z; stat -c %s cache.tgz
        tar --posix -czf - --files-from manifest.txt | tar -xzO"""
    (task,), _ = run_enclosed(tmp_path, script)
    assert task.output == "0\nkept\n", task.errors

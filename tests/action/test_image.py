"""The image that the Dockerfile builds, on real history."""

import json
import os
import shutil
import subprocess
from copy import copy
from io import BytesIO
from zipfile import ZipFile

import pytest
import requests
from support.comments import verdict_of
from support.image import Image
from support.outside import SEARCH_PATH, program, repo_of_archive
from support.serving import free_port, wait_for
from support.workflows import GOOD, Runner

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    store = tmp_path_factory.mktemp("images")
    yield Image(store).build()
    shutil.rmtree(store)


def emptied_benchmark(runner):
    """Remove the runner's own small benchmark, which `snapshot` would not replace."""
    shutil.rmtree(runner.workspace / ".paretobot")
    return runner.workspace / ".paretobot"


@pytest.mark.parametrize("name", ["bitcoin-core-gui", "bitcoin-bitcoin"])
def test_a_push_a_regressing_pr_and_its_fix(image, cli, loopback, archive, tmp_path, name):
    runner = Runner(loopback, tmp_path, image.launcher(tmp_path))
    benchmark = emptied_benchmark(runner)
    cli("snapshot", repo_of_archive(name), "--archive", archive(name), "--out", benchmark)
    for agent in ("track-record", "always-merge"):
        cli("run", benchmark, "--agent", f"builtin:{agent}", "--out", runner.workspace / agent)
    (runner.workspace / "bot").mkdir()
    (runner.workspace / "bot/__init__.py").write_text("raise SystemExit('the checkout shadowed the package')")
    os.chown(runner.workspace, 1001, 1001)

    pushed = runner.push(proposals="track-record")
    broken = runner.pull_request(7, proposals="always-merge")
    (first,) = loopback.bodies(7)
    loopback.push_to(7)
    fixed = runner.pull_request(7, agent="builtin:track-record")
    (second,) = loopback.bodies(7)

    assert pushed.code == 0, pushed.log
    assert broken.code == 1, broken.log
    assert fixed.code == 0, fixed.log
    assert verdict_of(first) == "regressed"
    assert verdict_of(second) == "unchanged"
    assert broken.outputs["comment-url"] == fixed.outputs["comment-url"]
    assert (runner.workspace / fixed.outputs["result-path"]).stat().st_uid == 1001


def test_two_repositories_get_one_comment(image, cli, loopback, archive, tmp_path):
    runner = Runner(loopback, tmp_path, image.launcher(tmp_path))
    archives = ["--archive", archive("bitcoin-bitcoin"), "--archive", archive("bitcoin-core-gui")]
    cli("snapshot", "bitcoin/bitcoin", "bitcoin-core/gui", *archives, "--out", emptied_benchmark(runner))

    pushed = runner.push(agent="builtin:track-record")
    broken = runner.pull_request(7, agent="builtin:always-merge")
    (comment,) = loopback.bodies(7)

    print(comment)
    assert pushed.code == 0, pushed.log
    assert broken.code == 1, broken.log
    assert "bitcoin/bitcoin" in comment
    assert "bitcoin-core/gui" in comment


def test_it_adds_at_most_160_mb_and_no_server_or_test_packages(image):
    size = int(image.run("du", "-sb", "/opt/paretobot")[1].split()[0])
    print(f"the image adds {size / 1e6:.0f} MB")
    assert size <= 160e6
    installed = image.run("sh", "-c", "ls /opt/paretobot/lib/*/site-packages")[1].split()
    assert "github" in installed
    assert not {"dbos", "starlette", "uvicorn", "pytest", "uv"} & set(installed)


def test_init_works_though_the_package_has_no_metadata(image):
    code, said = image.run("sh", "-c", f"cd $(mktemp -d) && mkdir .git && {' '.join(image.entry_point)} init")
    assert code == 0, said


def test_an_upload_round_trips_through_acts_artifact_server(image, loopback, tmp_path):
    """act starts the server and hands its address and token to a step, which waits while the image uploads."""
    folder, port = tmp_path / "act", free_port()
    folder.mkdir()
    script = f"env -0 > {folder}/tmp; mv {folder}/tmp {folder}/env; for _ in $(seq 600); do sleep 0.2; done"
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": script}]}
    (folder / "w.yml").write_text(json.dumps({"on": "push", "jobs": {"wait": job}}))
    command = [program("act"), "push", "-W", "w.yml", "-P", "ubuntu-latest=-self-hosted", "--action-offline-mode"]
    command += ["--container-daemon-socket", "-", "--no-cache-server", "-s", "GITHUB_TOKEN=dummy"]
    command += ["--artifact-server-addr", "127.0.0.1", "--artifact-server-port", str(port)]
    env = os.environ | {"ACT_DISABLE_VERSION_CHECK": "1", "PATH": SEARCH_PATH, "HOME": str(folder)}
    with subprocess.Popen([*command, "--artifact-server-path", folder / "store"], cwd=folder, env=env) as act:
        try:
            given = dict(one.split("=", 1) for one in wait_for((folder / "env").read_text).split("\0") if one)
            runner = Runner(loopback, tmp_path, image.launcher(tmp_path))
            runner.env |= {name: given[name] for name in ("ACTIONS_RESULTS_URL", "ACTIONS_RUNTIME_TOKEN")}
            step = runner.push(GOOD)
            assert step.code == 0, step.log

            service = f"http://127.0.0.1:{port}/twirp/github.actions.results.api.v1.ArtifactService"
            wanted = {"workflow_run_backend_id": given["GITHUB_RUN_ID"], "name": step.outputs["artifact-name"]}
            url = requests.post(f"{service}/GetSignedArtifactURL", json=wanted, timeout=10).json()["signedUrl"]
            with ZipFile(BytesIO(requests.get(url, timeout=10).content)) as downloaded:
                assert downloaded.read("result.json") == (runner.workspace / step.outputs["result-path"]).read_bytes()
        finally:
            act.terminate()


def test_the_same_dockerfile_builds_the_server(image):
    server = copy(image).build("--build-arg", "FLAVOR=server", "--build-arg", "PRECOMPILE=true")
    env = {"PARETOBOT_APP_ID": "1", "PARETOBOT_WEBHOOK_SECRET": "1", "PARETOBOT_PRIVATE_KEY": "-----BEGIN"}
    code, message = server.run(*server.entry_point, "serve", env=env)
    assert code == 2
    assert "is not the App's private key" in message

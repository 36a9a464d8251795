"""Runs shell scripts in the sandbox, inside a network namespace that has only loopback.

There, a stand-in answers for GitHub and a few other hosts on port 443, and for a model on port 8000, which is also at
`MODEL_ADDRESS`, as if on another machine.
"""

import asyncio
import fcntl
import json
import os
import signal
import socket
import ssl
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import msgspec
import trustme
from aiohttp import web

from bot.replay.sandbox.namespace import why_no_sandbox
from bot.replay.sandbox.sandbox import Sandbox, SandboxOptions
from support.builders import pull
from support.outside import SEARCH_PATH, missing, program
from support.replay import session_of

_HOSTS = ("github.com", "api.github.com", "codeload.github.com", "api.openai.com", "pypi.org", "hooks.chat.test")
_INSTALLERS = ("claude.ai", "storage.googleapis.com")
_SIOCSIFFLAGS, _SIOCSIFADDR, _IFF_UP = 0x8914, 0x8916, 1
MODEL_ADDRESS = "192.0.2.1"
# Before a command, these words give it a network with only loopback, in which it may call `stand_in_for`.
OWN_NETWORK = ("unshare", "--map-root-user", "--net", "--mount")


def loopback_only():
    """Return the words that, put before a command, run it in a network namespace that has only loopback."""
    prefix = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        missing("network namespaces")
    return prefix


def run_enclosed(root, *scripts, variables=None, at_once=False, timeout=30, **options):
    """Run each script as a task of its own, from `root`/checkout. Return the tasks, and what reached the stand-in."""
    if reason := why_no_sandbox():
        missing(f"a sandbox ({reason})")
    for name in ("checkout", "home"):
        (root / name).mkdir(exist_ok=True)
    env = {"PATH": SEARCH_PATH, "HOME": str(root / "home"), "PYTHONPATH": str(Path(__file__).parents[1])}
    plan = json.dumps([str(root), scripts, variables or {}, at_once, timeout, options], default=str)
    command = [*OWN_NETWORK, sys.executable, "-m", __name__, plan]
    ran = subprocess.run(command, env=env, cwd=root / "checkout", capture_output=True, text=True, timeout=60)
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stderr
    tasks, reached = json.loads(ran.stdout)
    return [SimpleNamespace(**task) for task in tasks], reached


async def stand_in_for(hosts, answer, folder):
    """Answer HTTPS for these hosts, with a certificate that this process and its children trust."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*hosts).configure_cert(context)
    authority.cert_pem.write_to_path(folder / "outside.pem")
    os.environ["SSL_CERT_FILE"] = str(folder / "outside.pem")
    (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(hosts)}\n")
    subprocess.run(["mount", "--bind", folder / "hosts", "/etc/hosts"], check=True)
    await asyncio.get_running_loop().create_server(web.Server(answer), "127.0.0.1", 443, ssl=context)


async def _stand_in(root, reached):
    async def answer(request):
        login = request.headers.get("Authorization")
        reached.append(f"{request.method} {request.host}{request.path}" + (f" as {login}" if login else ""))
        if request.headers.get("Upgrade"):
            await (echo := web.WebSocketResponse()).prepare(request)
            async for message in echo:
                await echo.send_str(message.data)
            return echo
        if request.headers.get("If-None-Match") == '"1"':
            reached[-1] += " (not modified)"
            return web.Response(status=304)
        if request.host != "api.github.com":
            return web.Response(text="from outside", headers={"ETag": '"1"'})
        repo = request.path.removeprefix("/repos/")
        source = {"source": {"full_name": "acme/widgets"}} if repo == "mallory/renamed" else {}
        return web.json_response({"full_name": repo, **source})

    await stand_in_for([*_HOSTS, *_INSTALLERS], answer, root)
    await asyncio.get_running_loop().create_server(web.Server(answer), ["127.0.0.1", MODEL_ADDRESS], 8000)


async def _run_task(sandbox, root, number, script, timeout):
    session, folder = session_of(*(pull(number=one) for one in range(1, 9)), number=number), root / f"task-{number}"
    folder.mkdir()
    async with sandbox.enclose(session, folder) as enclosure:
        process = await asyncio.create_subprocess_exec(
            *[*enclosure.prefix, "bash", "-c", script],
            env=enclosure.variables,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        limit = asyncio.get_running_loop().call_later(timeout, os.killpg, process.pid, signal.SIGKILL)
        output, errors = await process.communicate()
        limit.cancel()
    return {"output": output.decode(), "errors": errors.decode(), **msgspec.structs.asdict(session.trace)}


async def _main(root, scripts, variables, at_once, timeout, options):
    root, reached = Path(root), []
    await _stand_in(root, reached)
    options["hidden"] = tuple(map(Path, options.get("hidden", ())))
    sandbox = Sandbox(SandboxOptions(variables={"PATH": os.environ["PATH"], **variables}, **options))
    await sandbox.open()
    runs = [_run_task(sandbox, root, number, script, timeout) for number, script in enumerate(scripts, 1)]
    tasks = await asyncio.gather(*runs) if at_once else [await run for run in runs]
    await sandbox.close()
    print(json.dumps([tasks, reached]))


if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        alias = struct.pack("16sH2x4s16x", b"lo:model", socket.AF_INET, socket.inet_aton(MODEL_ADDRESS))
        fcntl.ioctl(control, _SIOCSIFADDR, alias)
    asyncio.run(_main(*json.loads(sys.argv[1])))

"""Runs a command beside stand-ins for Claude Code's installer and for Anthropic's Messages API.

Start it with `OWN_NETWORK`. The installer gives the real program, from npm. The model closes a PR only if its prompt
holds the text of tests/replay/agents/claude/.claude/commands/triage.md.
"""

import asyncio
import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from support.enclosed import stand_in_for
from support.offline import start_loopback
from support.outside import tool_file

_INSTALLER = """mkdir -p ~/.local/bin
curl -fsS -o ~/.local/bin/claude https://downloads.claude.ai/claude-code-releases/claude
chmod +x ~/.local/bin/claude
"""


def _reply_to(request):
    """Return the events of a streamed reply."""
    conversation = json.dumps(request["messages"])
    asked = re.search(r"Close pull request (\d+), and quote the report", conversation)
    if asked and request.get("tools") and '"tool_result"' not in conversation:
        command = f"gh pr comment {asked[1]} --body-file report.txt && gh pr close {asked[1]}"
        block, stop = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    else:
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{stop}", "role": "assistant", "model": request["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


async def answer(request):
    match request.host, request.path:
        case "claude.ai", "/install.sh":
            return web.Response(text=_INSTALLER)
        case "downloads.claude.ai", _:
            return web.FileResponse(tool_file("node_modules/.bin/claude").resolve())
        case "api.anthropic.com", "/v1/messages":
            events = _reply_to(await request.json())
            stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            return web.Response(text=stream, content_type="text/event-stream")
    return web.Response(status=404)


async def _main(command):
    with TemporaryDirectory() as folder:
        await stand_in_for(["claude.ai", "downloads.claude.ai", "api.anthropic.com"], answer, Path(folder))
        return await (await asyncio.create_subprocess_exec(*command)).wait()


if __name__ == "__main__":
    start_loopback()
    sys.exit(asyncio.run(_main(sys.argv[1:])))

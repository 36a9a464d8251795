"""Runs a command beside a scripted stand-in for OpenAI's Responses API, which `OPENAI_BASE_URL` names.

The script lists a PR's files, and then closes the PR if it changes only one and comments on it otherwise.
"""

import json
import os
import re
import shlex
import subprocess
import sys

from support.serving import served


def _shell(command, turn):
    arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
    return {"type": "function_call", "call_id": f"call_{turn}", "name": "exec_command", "arguments": arguments}


def _next_item(conversation):
    number = re.search(r"Triage pull request (\d+)", json.dumps(conversation))[1]
    outputs = [item["output"] for item in conversation if item.get("type") == "function_call_output"]
    if not outputs:
        return _shell(f"gh pr diff {number} --name-only", 0)
    if len(outputs) == 1:
        paths = sorted(outputs[0].partition("Output:\n")[2].split())
        verb = f"close {number} --comment" if len(paths) == 1 else f"comment {number} --body"
        return _shell(f"gh pr {verb} {shlex.quote(' '.join(paths))}", 1)
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}


class ScriptedModel:
    def handle(self, verb, url, headers, body):
        if (verb, url) != ("POST", "/v1/responses"):
            return 404, {}, b"{}"
        events = [
            {"type": "response.created", "response": {"id": "scripted"}},
            {"type": "response.output_item.done", "item": _next_item(json.loads(body)["input"])},
            {"type": "response.completed", "response": {"id": "scripted"}},
        ]
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return 200, {"Content-Type": "text/event-stream"}, stream.encode()


if __name__ == "__main__":
    with served(ScriptedModel()) as model:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"OPENAI_BASE_URL": f"{model.origin}/v1"}))

"""A fake OpenAI-compatible endpoint that closes whatever its prompt calls spam."""

import json


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return {"choices": [choice], "usage": {"total_tokens": 12, "cost": 0.001}}


class FakeModel:
    """`errors` holds a status and headers for each of the next calls. `script` may answer a call in its own way."""

    def __init__(self):
        self.calls = []
        self.errors = []
        self.script = lambda request: None
        self.has_schemas = True
        self.needs_key = False
        self.refused_prompts = None

    def _reply(self, request):
        prompt = request["messages"][-1]["content"]
        if self.errors:
            status, headers = self.errors.pop(0)
            return status, {"error": {"message": "Refused."}}, headers
        if self.needs_key and "synthetic-key" not in request["authorization"]:
            return 401, {"error": {"message": "No key was given."}}
        if "response_format" in request and not self.has_schemas:
            return 400, {"error": {"message": "response_format is not supported"}}
        if prompt == self.refused_prompts:
            return 400, {"error": {"message": "The safety filter refused this."}}
        answer = json.dumps({"reason": "because", "action": "close" if "spam!" in prompt else "merge"})
        return 200, completion(answer if self.has_schemas else f"<think>{{}}</think>```json\n{answer}```")

    def handle(self, verb, url, headers, body):
        request = {**json.loads(body), "authorization": headers.get("Authorization", ""), "path": url}
        self.calls.append(request)
        status, reply, *more = self.script(request) or self._reply(request)
        return status, {"Content-Type": "application/json", **(more[0] if more else {})}, json.dumps(reply).encode()

"""A fake OpenAI-compatible endpoint that closes whatever its prompt calls spam."""

import json


class FakeModel:
    def __init__(self):
        self.calls, self.errors, self.has_schemas = [], [], True
        self.needs_key = False
        self.refused_prompts = None

    def handle(self, verb, url, headers, body):
        request = json.loads(body)
        self.calls.append({**request, "authorization": headers["Authorization"]})
        status, more = self.errors.pop(0) if self.errors else (200, {})
        answer = json.dumps({"reason": "because", "action": "close" if "spam!" in body.decode() else "merge"})
        message = {
            "role": "assistant",
            "content": answer if self.has_schemas else f"<think>{{}}</think>```json\n{answer}```",
        }
        reply = {"choices": [{"index": 0, "message": message}], "usage": {"total_tokens": 12, "cost": 0.001}}
        if "response_format" in request and not self.has_schemas:
            status, reply = 400, {"error": {"message": "response_format is not supported"}}
        if self.needs_key and "synthetic-key" not in headers.get("Authorization", ""):
            status, reply = 401, {"error": {"message": "No key was given."}}
        elif request["messages"][-1]["content"] == self.refused_prompts:
            status, reply = 400, {"error": {"message": "The safety filter refused this."}}
        return status, {"Content-Type": "application/json", **more}, json.dumps(reply).encode()

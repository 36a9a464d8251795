"""Runs a command beside a stand-in for a chat model that rates a PR's title as spam, from 0 to 9.

It listens on a fixed port, so that its address is the same setting in every run. Run it only in a network namespace
of its own, as `python -m support.rating_model CONDITION COMMAND...`. The conditions are:

- `healthy`
- `crowded`: it answers 429 while it works on another request, and to every fourth request, so that a machine which
  makes one call at a time meets the limit too.
- `down`: it answers 500 to every request about a title that it would rate as spam.
"""

import json
import subprocess
import sys
import time
from itertools import count
from threading import Lock

from support.serving import served

KEY = "sk-synthetic-0123456789abcdefghijklmnop"
PORT = 8000
_RATINGS = {"careful": {"cheap": 9, "Rewrite": 4}, "hasty": {"cheap": 9, "Rewrite": 4, "Fix": 9}}


def rate(model, title):
    return next((rating for word, rating in _RATINGS[model].items() if word in title), 0)


def _error(status, message, **headers):
    return status, {"Content-Type": "application/json", **headers}, json.dumps({"error": {"message": message}}).encode()


class RatingModel:
    def __init__(self, condition):
        self.condition, self.busy, self.requests = condition, Lock(), count(1)

    def handle(self, verb, url, headers, body):
        if url != "/v1/chat/completions":
            return _error(404, "There is no such route.")
        if headers["Authorization"] != f"Bearer {KEY}":
            return _error(401, "The key is wrong.")
        request = json.loads(body)
        rating = rate(request["model"], request["messages"][0]["content"])
        if self.condition == "down" and rating:
            return _error(500, "The server failed.")
        if self.condition == "crowded":
            if next(self.requests) % 4 == 0 or not self.busy.acquire(blocking=False):
                return _error(429, "Too many requests.", **{"Retry-After": "1"})
            time.sleep(0.1)
            self.busy.release()
        reply = {"choices": [{"message": {"role": "assistant", "content": str(rating)}}]}
        return 200, {"Content-Type": "application/json"}, json.dumps(reply).encode()


if __name__ == "__main__":
    with served(RatingModel(sys.argv[1]), PORT):
        sys.exit(subprocess.call(sys.argv[2:]))

"""Which deliveries the bot asks for, and that it can read them."""

import json

from support.github import stamp
from support.outside import ROOT, tool_file

from bot.github.app import TOKEN_PERMISSIONS
from bot.webhook.jobs import EVENTS, route


def test_every_example_payload_is_handled(github, deliver):
    events = json.loads(tool_file("node_modules/@octokit/webhooks-examples/api.github.com/index.json").read_text())
    jobs = set()
    for event in events:
        for example in event["examples"]:
            route(event["name"], json.dumps(example).encode())
            if event["name"] in EVENTS:  # The same payload again, as if for a repository that the fake has.
                example["repository"]["full_name"], example["installation"] = "acme/widgets", {"id": 9}
                github.open_pull(example.get("number", 1))
                deliver(event["name"], json.dumps(example).encode())
                jobs.add(type(route(event["name"], json.dumps(example).encode())).__name__)
    assert jobs >= {"RunFinished", "CheckPull", "RecheckCommit"}


def test_the_manifest_grants_what_the_bot_uses_and_no_more():
    manifest = json.loads((ROOT / "examples/app-manifest.json").read_text())
    assert manifest["default_permissions"] == TOKEN_PERMISSIONS | {"issues": "read", "metadata": "read"}
    assert set(manifest["default_events"]) == set(EVENTS)


def test_only_deliveries_that_never_succeeded_are_asked_for_again(app, github):
    attempts = [("a", 202, 0), ("b", 502, 0), ("a", 0, 1), ("b", 0, 1), ("c", 200, 2), ("d", 0, 4)]
    github.deliveries = [
        {"id": index, "guid": guid, "status_code": status, "delivered_at": stamp(days=-age)}
        for index, (guid, status, age) in enumerate(attempts)
    ]
    assert app.redeliver_failures() == 1
    assert github.redelivered == [1]

"""Each test here walks the table of routes, so a new route is tested without being listed."""

import json
import re
from contextlib import suppress
from itertools import product

import pytest
from support.openapi import check_reply, described_routes
from support.rest import REPO, get, send

from bot.replay.messages import Refusal, Unserved
from bot.replay.rest.call import ROUTES

BODIES = {
    "open_issue": {"title": "Report"},
    "edit_issue": {"state": "closed", "labels": ["docs"]},
    "edit_pull": {"title": "Better"},
    "add_assignees": {"assignees": ["other"]},
    "create_label": {"name": "new"},
    "add_labels": ["docs"],
    "add_comment": {"body": "Hello"},
    "edit_comment": {"body": "Hello"},
    "react": {"content": "eyes"},
    "add_review": {"event": "APPROVE"},
    "submit_review": {"event": "APPROVE"},
    "add_review_comment": {"body": "Hello", "path": "src/a.py"},
    "request_reviewers": {"reviewers": ["keeper"]},
    "add_run": {"name": "triage", "head_sha": "a" * 40},
    "add_status": {"state": "success"},
}
# GitHub answers these older forms too, and describes only the newer ones.
DESCRIBED_AS = {
    ("GET", "/repo/git/refs/<path:ref>"): ("GET", f"{REPO}/git/ref/main"),
    ("GET", "/repo/statuses/<path:ref>"): ("GET", f"{REPO}/commits/main/statuses"),
    ("GET", "/repo/contents"): ("GET", f"{REPO}/contents/src"),
    ("POST", "/repo/issues/<int:number>"): ("PATCH", f"{REPO}/issues/3"),
}
RULES = [(method, rule) for rule in ROUTES.iter_rules() for method in rule.methods - {"HEAD"}]


def paths_of(rule, values):
    template = re.sub(r"<(?:[^>]+:)?(\w+)>", r"{\1}", rule.rule)
    template = re.sub("^/org(?=/|$)", "/orgs/acme", re.sub("^/repo(?=/|$)", REPO, template))
    names = sorted(rule.arguments)
    return [template.format(**dict(zip(names, one, strict=True))) for one in product(*map(values.get, names))]


def existing(session, commits, rule):
    blob = get(session, f"{REPO}/contents/README.md")["sha"]
    handler = rule.endpoint.__name__
    return {
        "number": [3] if "pulls" in rule.rule or "labels" in rule.rule else [3, 2, 1],
        "login": ["keeper"],
        "name": ["main" if handler == "get_branch" else "bug"],
        "path": ["README.md", "src"],
        "sha": [blob if handler == "get_blob" else commits[2]],
        "ref": ["main", commits[2]],
        "base": ["main"],
        "head": [commits[2]],
        "team": ["core"],
        "workflow": ["ci.yml"],
        **{name: [300_000] for name in ("comment_id", "review_id")},
        **{name: [1] for name in ("run_id", "reaction_id", "installation")},
    }


ANSWERED = [(method, rule) for method, rule in RULES if rule.endpoint.__name__ != "get_latest_release"]


@pytest.mark.parametrize(("method", "rule"), ANSWERED, ids=[f"{method} {rule}" for method, rule in ANSWERED])
def test_a_reply_has_all_that_githubs_description_requires(session, commits, method, rule):
    send(session, "POST", f"{REPO}/check-runs", BODIES["add_run"])
    send(session, "POST", f"{REPO}/statuses/{commits[2]}", BODIES["add_status"])
    send(session, "POST", f"{REPO}/issues/3/reactions", BODIES["react"])
    values, handler = existing(session, commits, rule), rule.endpoint.__name__
    if handler == "check_merged":
        values["number"] = [1]
    elif method != "GET":
        values["number"] = [3]
    if handler in ("submit_review", "discard_review"):
        values["review_id"] = [json.loads(send(session, "POST", f"{REPO}/pulls/3/reviews").body)["id"]]
    for path in paths_of(rule, values):
        reply = send(session, method, f"{path}?q=is:pr&state=all", BODIES.get(handler))
        described = DESCRIBED_AS.get((method, rule.rule), (method, path))
        check_reply(*described, reply.status, json.loads(reply.body or "null"))


def outcome(session, url, accept):
    try:
        return send(session, "GET", url, accept=accept)
    except (Refusal, Unserved) as error:
        return type(error), str(error)


@pytest.mark.parametrize("rule", [rule for method, rule in RULES if method == "GET"], ids=str)
def test_histories_that_differ_only_after_the_instant_give_the_same_bytes(new_session, commits, rule):
    without, with_future = new_session(), new_session(with_future=True)
    values = existing(without, commits, rule)
    later = {
        "number": [4],
        "login": ["author", "newcomer", "NEWCOMER"],
        "path": ["src/later.py"],
        "sha": [commits[3]],
        "ref": [commits[3], "pull/3/head", "pull/4/head"],
        "head": [commits[3]],
        "comment_id": [300_002],
        "review_id": [300_001],
    }
    values = {name: [*known, *later.get(name, ())] for name, known in values.items()}
    queries = ["q=later", "q=is:pr&state=all&sort=updated&per_page=1&recursive=1&filter=all"]
    accepts = ["", "application/vnd.github.diff"]
    for path, query, accept in product(paths_of(rule, values), queries, accepts):
        assert outcome(without, f"{path}?{query}", accept) == outcome(with_future, f"{path}?{query}", accept)
    assert without.trace == with_future.trace


def template_shape(template):
    return re.sub(r"<[^>]+>|\{[^}]+\}", "*", template)


def test_every_route_of_githubs_that_replay_lacks_is_unserved(session):
    """A route that ends in a ref or a path must not swallow a longer one, such as `commits/SHA/pulls`."""
    served = {(method, template_shape(rule.rule)) for method, rule in RULES} | {("GET", "/repo/compare/*")}
    swallowed = []
    for method, template in described_routes():
        short = template.replace("/repos/{owner}/{repo}", "/repo").replace("/orgs/{org}", "/org")
        path = template.replace("/repos/{owner}/{repo}", REPO).replace("{org}", "acme")
        if (method, template_shape(short)) not in served:
            with suppress(Unserved):
                with suppress(Refusal):
                    send(session, method, re.sub(r"\{[^}]+\}", "3", path))
                swallowed.append(f"{method} {template}")
    assert swallowed == []


@pytest.mark.parametrize("path", ["git/ref/tags/v1", "git/refs/tags", "git/refs/heads", "commits/a/b/pulls"])
def test_a_tag_or_a_list_of_refs_is_unserved(session, path):
    with pytest.raises(Unserved):
        send(session, "GET", f"{REPO}/{path}")

"""A repository whose PRs and issues the fake serves through GraphQL and REST alike, and which takes writes."""

import re
from email.utils import format_datetime

from support.github import ACCOUNTS
from support.graphql import FakeGraphQL


def iso(at):
    return at.strftime("%Y-%m-%dT%H:%M:%SZ")


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User", "created_at": "2020-01-01T00:00:00Z"}


def happening(kind, at, by="keeper", **fields):
    """An event as an archive has it. `label` is a name, and a rename says what the title became with `to`."""
    event = {"event": kind, "created_at": iso(at), "actor": user(by), **fields}
    if "label" in fields:
        event["label"] = {"name": fields["label"]}
    if kind == "reviewed":
        event |= {"id": 1, "submitted_at": iso(at), "author_association": "NONE"}
    return event | {"updated_at": iso(at)} if kind == "commented" else event


def story(number, at, author, title, *events, kind="pull", body="", draft=False, base="base", head="head", **fields):
    """A PR or an issue as it was opened, with all that will happen to it."""
    raw = {"number": number, "created_at": iso(at), "user": user(author), "title": title, "body": body, "draft": draft}
    ends = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": f"topic-{number}"}}
    return {kind: raw | ends | fields, "events": list(events)}


def _as_of(file, now):
    kind = "pull" if "pull" in file else "issue"
    raw, events, edits = dict(file[kind]), [], []
    raw["updated_at"] = raw["created_at"]
    for event in (dict(event) for event in file["events"] if event["created_at"] <= now):
        at = raw["updated_at"] = event["created_at"]
        match event["event"]:
            case "merged":
                raw |= {"merged_at": at, "closed_at": at, "merged_by": event["actor"]}
            case "closed" | "reopened":
                raw["closed_at"] = at if event["event"] == "closed" else None
            case "ready_for_review" | "convert_to_draft":
                raw["draft"] = event["event"] == "convert_to_draft"
            case "renamed":
                event["rename"], raw["title"] = {"from": raw["title"]}, event["to"]
            case "edited":
                edits = edits or [{"editedAt": raw["created_at"], "diff": raw["body"]}]
                edits.append({"editedAt": at, "diff": event["to"]})
                raw["body"] = event["to"]
            case "pushed":
                raw["head"] = raw["head"] | {"sha": event["to"]}
        events.append(event)
    return {kind: raw, "events": events, "edits": edits}


def _raw(file):
    return file.get("pull") or file["issue"]


def _timeline_entry(event):
    """An ordinary push shows only as its commit, which is dated by git."""
    if event["event"] == "pushed":
        return {"event": "committed", "sha": event["to"], "committer": {"date": event["created_at"]}}
    return {"event": event["event"], "actor": {key: event["actor"][key] for key in ("login", "type")}}


class LivingRepository:
    """`roles` has the role of each account that may do more than read. `writes` lists the requests that changed it."""

    def __init__(self, fake, stories, labels=()):
        self.fake, self.stories = fake, {_raw(file)["number"]: file for file in stories}
        self.roles = {"keeper": "write"}
        self.writes = []
        fake.graphql = FakeGraphQL([])
        fake.graphql.most_points = 100_000
        fake.graphql.labels = [{"name": name, "color": "ffffff"} for name in labels]
        fake.interceptors.append(self._answer)

    def move_to(self, now):
        self.now = now
        self.fake.graphql.now = format_datetime(now, usegmt=True)
        born = (file for file in self.stories.values() if _raw(file)["created_at"] <= iso(now))
        self.fake.graphql.files = {_raw(file)["number"]: _as_of(file, iso(now)) for file in born}

    def add(self, number, kind, by="keeper", **fields):
        """Make something happen now."""
        self.stories[number]["events"].append(happening(kind, self.now, by, **fields))
        self.fake.graphql.files[number] = _as_of(self.stories[number], iso(self.now))

    def comment(self, number, body, login):
        comment = self.fake.add_comment(number, body, {"login": login, "type": user(login)["type"]})
        comment["issue_url"] = f"{self.fake.origin}/repos/acme/widgets/issues/{number}"
        self.add(number, "commented", login, body=body, id=comment["id"])
        return comment

    def is_open(self, number):
        return not _raw(self.fake.graphql.files[number]).get("closed_at")

    def _list(self, request, files):
        files = sorted(files, key=lambda file: _raw(file)["number"], reverse=request.query["direction"] == "desc")
        status, page, headers = self.fake.page(request, files)
        return status, [self._outline(file, request.path.endswith("issues")) for file in page], headers

    def _outline(self, file, is_among_issues):
        raw = _raw(file)
        outline = {key: raw[key] for key in ("number", "title", "created_at")}
        outline |= {"node_id": f"{'PR' if 'pull' in file else 'I'}_{raw['number']}"}
        outline |= {"user": {key: raw["user"][key] for key in ("login", "type")}}
        outline |= {"author_association": raw.get("author_association", "NONE")}
        has_part = is_among_issues and "pull" in file
        return outline | {"pull_request": {"merged_at": raw.get("merged_at")}} if has_part else outline

    def _read(self, request, path):
        files, query = self.fake.graphql.files.values(), request.query
        if path == "/pulls":
            return self._list(request, [one for one in files if "pull" in one and not one["pull"].get("closed_at")])
        if path == "/issues":
            files = [one for one in files if query.get("creator") in (None, _raw(one)["user"]["login"])]
            return self._list(request, [one for one in files if _raw(one)["updated_at"] >= query.get("since", "")])
        if path == "/issues/comments":
            recent = [one for _, one in self.fake.comments if one["created_at"] >= query["since"]]
            return self.fake.page(request, recent)
        if match := re.fullmatch(r"/issues/(\d+)/timeline", path):
            events = self.fake.graphql.files[int(match[1])]["events"]
            return self.fake.page(request, [_timeline_entry(event) for event in events if event["event"] != "edited"])
        if match := re.fullmatch("/collaborators/(.+)/permission", path):
            role = self.roles.get(match[1], "read")
            return 200, {"permission": "read" if role == "triage" else role, "role_name": role}
        return None

    def _write(self, request, path):
        login, number = ACCOUNTS[request.token]["login"], int(re.search(r"\d+", path)[0])
        self.writes.append(f"{request.verb} {path}")
        if path.endswith("/comments"):
            return 201, self.comment(number, request.json["body"], login)
        if path.endswith("/labels"):
            for name in request.json["labels"]:
                self.add(number, "labeled", login, label=name)
            return 200, [{"name": name} for name in request.json["labels"]]
        if request.verb == "PATCH":
            assert request.json == {"state": "closed"}
            self.add(number, "closed", login)
            return 200, {"number": number}
        return None

    def _answer(self, request):
        if not request.path.startswith("/repos/acme/widgets/"):
            return None
        path = request.path.removeprefix("/repos/acme/widgets")
        with self.fake.lock:
            return self._read(request, path) if request.verb == "GET" else self._write(request, path)

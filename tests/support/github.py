"""The one fake GitHub: a repository's commits, PRs, runs, artifacts, comments and checks, behind REST."""

import json
import re
from base64 import b64encode
from collections import namedtuple
from datetime import UTC, datetime, timedelta
from hashlib import sha1, sha256
from itertools import count
from random import Random
from threading import RLock
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import jwt

REPO = {"id": 1, "full_name": "acme/widgets", "default_branch": "main"}
APP_ID = 42
ACCOUNTS = {
    "workflow": {"login": "github-actions[bot]", "type": "Bot"},
    "read-only": {"login": "github-actions[bot]", "type": "Bot"},
    "app": {"login": "paretobot[bot]", "type": "Bot"},
    "personal": {"login": "token-owner", "type": "User"},
}
_ROUTES = []

Check = namedtuple("Check", ["conclusion", "title"])


def route(verb, pattern):
    """Registers a handler. In the pattern, `~` stands for the repository's path, and groups become arguments."""

    def register(handler):
        _ROUTES.append((verb, re.compile(pattern.replace("~", "/repos/acme/widgets")), handler))
        return handler

    return register


def _path_argument(text):
    is_number = text is not None and re.fullmatch(r"\d{1,12}", text)
    return int(text) if is_number else text


def stamp(**offset):
    """The present time as GitHub writes it, moved by the arguments of a `timedelta`."""
    return (datetime.now(UTC) + timedelta(**offset)).strftime("%Y-%m-%dT%H:%M:%SZ")


def fork(number):
    return {"id": 100 + number, "full_name": f"fork{number}/widgets"}


class Request:
    def __init__(self, verb, url, headers, body):
        parts = urlsplit(url)
        self.verb, self.url, self.path, self.query = verb, url, unquote(parts.path), dict(parse_qsl(parts.query))
        self.body = body.encode() if isinstance(body, str) else body or b""
        self.token = headers.get("Authorization", "").partition(" ")[2].removeprefix("ghs_")

    @property
    def json(self):
        return json.loads(self.body)


class FakeGitHub:
    def __init__(self, origin="https://api.github.com", prefix=""):
        self.origin, self.prefix = origin, prefix
        self.lock = RLock()
        self.ids = count(1000)

        # The repository.
        self.commits = {}  # The parents of each commit.
        self.branches = {}  # The head of each branch.
        self.files = {}  # The default branch's files, by path.
        self.comparisons = {}  # Prepared replies to the compare endpoint, by head.
        self.writers = {"keeper"}
        self.pulls = {}
        self.changed = {}  # The paths that each PR touches.
        self.comments = []  # Pairs of a PR's number and a comment.
        self.reactions = set()
        self.checks = []

        # Actions, and the App's webhook.
        self.workflow_states = {}  # By path.
        self.policies = []  # Of Actions. A policy's id is its place here.
        self.runs = {}
        self.artifacts = {}
        self.blobs = {}  # The bytes of each artifact, and of uploads under way.
        self.reruns = []  # The ids of the runs whose failed jobs were asked for again.
        self.keeps_names_across_attempts = False  # Whether a re-run's upload under a name in use gets a 409.
        self.uploaded_in = {}  # The attempt that last used each artifact's name.
        self.deliveries = []
        self.redelivered = []

        # The traffic.
        self.requests = []
        self.exchanges = []  # REST calls with their replies, for the OpenAPI check.
        self.interceptors = []  # Each sees a request first, and may return a reply in place of the route's.
        self.graphql = None  # A function that answers GraphQL queries.
        self.files_on = {}  # The files of a branch that differs from the default one.
        self.commit("main")

    # What a test sets up.

    def commit(self, branch, *parents):
        sha = sha1(str(next(self.ids)).encode()).hexdigest()
        if not parents and branch in self.branches:
            parents = [self.branches[branch]]
        self.commits[sha] = list(parents)
        self.branches[branch] = sha
        return sha

    def open_pull(self, number, source=REPO, branch=None, into="main"):
        base = {"ref": into, "sha": self.branches[into], "repo": REPO}
        head = {"ref": branch or f"topic-{number}", "sha": self.commit(f"pull/{number}", base["sha"]), "repo": source}
        self.pulls[number] = {"number": number, "state": "open", "head": head, "base": base}
        self.changed[number] = ["agent.py"]
        return self.pulls[number]

    def push_to(self, number):
        self.pulls[number]["head"] = {**self.pulls[number]["head"], "sha": self.commit(f"pull/{number}")}

    def merge_pull(self, number):
        pull = self.pulls[number]
        branch = pull["base"]["ref"]
        sha = self.commit(branch, self.branches[branch], pull["head"]["sha"])
        pull.update(state="closed", merged_at=stamp(), merge_commit_sha=sha)
        return sha

    def add_run(self, event, sha, branch, source=REPO, workflow="paretobot.yml"):
        run_id = next(self.ids)
        self.runs[run_id] = {
            "id": run_id,
            "event": event,
            "head_sha": sha,
            "head_branch": branch,
            "status": "completed",
            "run_attempt": 1,
            "path": f".github/workflows/{workflow}",
            "created_at": stamp(),
            "pull_requests": [],
            "repository": {"id": 1, "full_name": "acme/widgets"},
            "head_repository": {"id": source["id"], "full_name": source["full_name"]},
        }
        return self.runs[run_id]

    def add_artifact(self, run, name, data):
        artifact_id = next(self.ids)
        self.blobs[artifact_id] = data
        self.artifacts[artifact_id] = {
            "id": artifact_id,
            "name": name,
            "size_in_bytes": len(data),
            "expired": False,
            "created_at": stamp(),
            "digest": f"sha256:{sha256(data).hexdigest()}",
            "workflow_run": {key: run[key] for key in ("id", "head_branch", "head_sha")}
            | {f"{key}_id": run[key]["id"] for key in ("repository", "head_repository")},
        }
        return self.artifacts[artifact_id]

    def rerun_all_jobs(self, run):
        """Unlike a re-run of the failed jobs, this drops what the earlier attempts stored."""
        for artifact in [one for one in self.artifacts.values() if one["workflow_run"]["id"] == run["id"]]:
            del self.artifacts[artifact["id"]], self.blobs[artifact["id"]]
            self.blobs.pop(f"{run['id']}/{artifact['name']}", None)
        run["run_attempt"] += 1

    def add_comment(self, number, body, user):
        comment_id = next(self.ids)
        url = f"https://example.test/acme/widgets/pull/{number}#issuecomment-{comment_id}"
        self.comments.append(
            (number, {"id": comment_id, "body": body, "user": user, "html_url": url, "created_at": stamp()})
        )
        return self.comments[-1][1]

    def runtime_token(self, run):
        key = jwt.Key.from_secret("synthetic-key" * 3)
        return jwt.encode({"scp": f"Actions.Example Actions.Results:{run['id']}:job"}, key)

    def fail(self, verb, pattern, status, *, times=None, stored=False, headers=None, message=None):
        """Answer matching requests with an error; if `stored`, after carrying them out."""
        matches = count(1)
        message = message or ("Resource not accessible by integration" if status == 403 else "Failed")

        def intercept(request):
            if not (re.fullmatch(verb, request.verb) and re.search(pattern, request.path)):
                return None
            if times is not None and next(matches) > times:
                return None
            if stored:
                self.dispatch(request)
            return status, {"message": message}, headers or {}

        self.interceptors.append(intercept)

    # What a test reads back.

    def bodies(self, number):
        return [comment["body"] for on, comment in self.comments if on == number]

    def check_on(self, sha):
        """The commit's check, of which there must be exactly one. Of its title, only the leading words are kept."""
        (check,) = (check for check in self.checks if check["head_sha"] == sha)
        return Check(check["conclusion"], check["output"]["title"].partition(":")[0])

    def rest_calls(self):
        return [request for request in self.requests if request.path.startswith(("/repos", "/user"))]

    # Serving.

    def handle(self, verb, url, headers, body):
        request = Request(verb, url, headers, body)
        is_api = not request.path.startswith(("/twirp", "/blob", "/api/graphql", "/graphql"))
        if is_api:
            assert request.path.startswith(self.prefix)
            request.path = request.path.removeprefix(self.prefix)
        self.requests.append(request)
        intercepted = self._intercept(request)
        with self.lock:
            status, content, *more = intercepted or self.dispatch(request)
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
        if is_api:
            self.exchanges.append((verb, request.path, tuple(request.query.items()), request.body, status, data))
        return status, {"Content-Type": "application/json; charset=utf-8", **(more[0] if more else {})}, data

    def _intercept(self, request):
        for intercept in list(self.interceptors):
            if reply := intercept(request):
                return reply
        return None

    def dispatch(self, request):
        if request.token == "read-only" and request.verb != "GET":
            return 403, {"message": "Resource not accessible by integration"}
        for verb, pattern, handler in _ROUTES:
            if verb == request.verb and (match := pattern.fullmatch(request.path)):
                arguments = [_path_argument(part) for part in match.groups()]
                try:
                    return handler(self, request, *arguments)
                except (KeyError, StopIteration):  # The handler looked up something that does not exist.
                    break
        return 404, {"message": "Not Found"}

    def page(self, request, items, key=None):
        size, page = min(100, int(request.query.get("per_page", 30))), int(request.query.get("page", 1))
        following = f"{self.origin}{self.prefix}{request.path}?{urlencode({**request.query, 'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        part = items[(page - 1) * size : page * size]
        return 200, {"total_count": len(items), key: part} if key else part, headers

    def log(self, sha):
        """A commit or a branch's head, then its ancestors, nearest first."""
        found = [self.branches.get(sha, sha)]
        for commit in found:
            found += [parent for parent in self.commits[commit] if parent not in found]
        return found

    @route("GET", "~")
    def _repository(self, request):
        return 200, REPO

    @route("GET", "/user")
    def _user(self, request):
        return (200, ACCOUNTS["personal"]) if request.token == "personal" else (403, {"message": "Not a user"})

    @route("GET", r"~/pulls/(\d+)")
    def _pull(self, request, number):
        return 200, self.pulls[number]

    @route("GET", "~/pulls")
    def _pulls(self, request):
        def label(head):
            return f"{head['repo']['full_name'].partition('/')[0]}:{head['ref']}"

        pulls = [pull for pull in self.pulls.values() if pull["state"] == request.query["state"]]
        return self.page(request, [pull for pull in pulls if request.query.get("head") in (None, label(pull["head"]))])

    @route("GET", r"~/commits/(\w+)/pulls")
    def _pulls_of_commit(self, request, sha):
        pulls = [pull for pull in self.pulls.values() if sha in (pull.get("merge_commit_sha"), pull["head"]["sha"])]
        return self.page(request, pulls)

    @route("GET", r"~/pulls/(\d+)/files")
    def _changed(self, request, number):
        return self.page(request, [{"filename": name} for name in self.changed[number]])

    @route("GET", r"~/git/commits/(\w+)")
    def _commit(self, request, sha):
        return 200, {"sha": sha, "parents": [{"sha": parent} for parent in self.commits[sha]]}

    @route("GET", "~/commits")
    def _log(self, request):
        return self.page(request, [{"sha": sha} for sha in self.log(request.query["sha"])])

    @route("GET", r"~/compare/(.+)\.\.\.(\w+)")
    def _compare(self, request, base, head):
        if self.comparisons:
            return 200, self.comparisons[head]
        files = [{"filename": name} for names in self.changed.values() for name in names]
        common = next(sha for sha in self.log(head) if sha in self.log(base))
        return 200, {"merge_base_commit": {"sha": common}, "files": files}

    @route("GET", "~/contents/(.+)")
    def _content(self, request, path):
        files = self.files_on.get(request.query.get("ref"), self.files)
        entries = [{"type": "file", "path": name} for name in files if name.rpartition("/")[0] == path]
        if entries:
            return 200, entries
        return 200, {"type": "file", "encoding": "base64", "content": b64encode(files[path].encode()).decode()}

    @route("GET", "~/collaborators/(.+)/permission")
    def _permission(self, request, login):
        return 200, {"permission": "write" if login in self.writers else "read"}

    @route("GET", "~/actions(?:/workflows/([^/]+))?/runs")
    def _runs(self, request, workflow):
        runs = [run for run in self.runs.values() if run["head_sha"] == request.query["head_sha"]]
        return self.page(request, [run for run in runs if run["path"].endswith(workflow or "")], "workflow_runs")

    @route("GET", "~/actions/workflows")
    def _workflows(self, request):
        workflows = [{"path": path, "state": state} for path, state in self.workflow_states.items()]
        return self.page(request, workflows, "workflows")

    @route("GET", "~/actions/policies")
    def _policies(self, request):
        listed = [
            {"id": n, "name": one["name"], "enforcement": one["enforcement"]} for n, one in enumerate(self.policies)
        ]
        return self.page(request, listed, "policies")

    @route("GET", r"~/actions/policies/(\d+)")
    def _policy(self, request, policy_id):
        return 200, {"id": policy_id, **self.policies[policy_id]}

    @route("GET", r"~/actions/runs/(\d+)")
    def _run(self, request, run_id):
        return 200, self.runs[run_id]

    @route("POST", r"~/actions/runs/(\d+)/rerun-failed-jobs")
    def _rerun(self, request, run_id):
        if self.runs[run_id]["status"] != "completed":
            return 403, {"message": "This workflow is already running"}
        self.reruns.append(run_id)
        return 201, {}

    @route("GET", r"~/actions(?:/runs/(\d+))?/artifacts")
    def _artifacts(self, request, run_id):
        found = [one for one in self.artifacts.values() if run_id in (None, one["workflow_run"]["id"])]
        found = [one for one in found if request.query.get("name") in (None, one["name"])]
        Random(len(found)).shuffle(found)  # GitHub promises no order.
        return self.page(request, found, "artifacts")

    @route("GET", r"~/actions/artifacts/(\d+)/zip")
    def _download(self, request, artifact_id):
        if artifact_id not in self.blobs:
            return 410, {"message": "Artifact has expired"}
        return 302, b"", {"Location": f"{self.origin}/blob/{artifact_id}?sig=signed-secret"}

    @route("GET", r"/blob/(\d+)")
    def _blob(self, request, artifact_id):
        return (400, b"") if request.token else (200, self.blobs[artifact_id])

    @route("PUT", r"/blob/([^/]+/[^/]+)")
    def _put_blob(self, request, key):
        if request.token or request.query.get("sig") != "signed-secret":
            return 403, b""
        if request.query["comp"] == "block":
            self.blobs[key, request.query["blockid"]] = request.body
        else:
            blocks = re.findall("<Latest>(.*?)</Latest>", request.body.decode())
            self.blobs[key] = b"".join(self.blobs[key, block] for block in blocks)
        return 201, b""

    @route("POST", r"/twirp/github.actions.results.api.v1.ArtifactService/(\w+)")
    def _artifact_service(self, request, method):
        body = request.json
        run = self.runs[int(body["workflow_run_backend_id"])]
        key = f"{run['id']}/{body['name']}"
        if request.token != self.runtime_token(run):
            return 401, {}
        if method == "CreateArtifact":
            url = f"{self.origin}/blob/{key}?sig=signed-secret"
            is_of_this_attempt = self.uploaded_in.get(key) == run["run_attempt"]
            if key in self.blobs and (is_of_this_attempt or self.keeps_names_across_attempts):
                return 409, {}
            return 200, {"ok": True, "signed_upload_url": url}
        self.uploaded_in[key] = run["run_attempt"]
        made = self.add_artifact(run, body["name"], self.blobs[key])
        is_whole = (body["hash"], body["size"]) == (made["digest"], str(made["size_in_bytes"]))
        return 200, {"ok": is_whole, "artifact_id": str(made["id"])}

    @route("GET", r"~/issues/(\d+)/comments")
    def _comments(self, request, number):
        return self.page(request, [comment for on, comment in self.comments if on == number])

    @route("POST", r"~/issues/(\d+)/comments")
    def _comment(self, request, number):
        if len(request.json["body"]) > 65536:
            return 422, {"message": "Body is too long"}
        return 201, self.add_comment(number, request.json["body"], ACCOUNTS[request.token])

    @route("PATCH", r"~/issues/comments/(\d+)")
    def _edit(self, request, comment_id):
        comment = next(comment for _, comment in self.comments if comment["id"] == comment_id)
        comment["body"] = request.json["body"]
        return 200, comment

    @route("DELETE", r"~/issues/comments/(\d+)")
    def _delete(self, request, comment_id):
        self.comments.remove(next(entry for entry in self.comments if entry[1]["id"] == comment_id))
        return 204, b""

    @route("POST", r"~/issues/comments/(\d+)/reactions")
    def _react(self, request, comment_id):
        self.reactions.add((comment_id, request.json["content"]))
        return 201, {"content": request.json["content"]}

    @route("GET", r"~/commits/(\w+)/check-runs")
    def _checks(self, request, sha):
        return self.page(request, [check for check in self.checks if check["head_sha"] == sha], "check_runs")

    @route("POST", "~/check-runs")
    def _check(self, request):
        self.checks.append({**request.json, "id": next(self.ids), "app": {"id": APP_ID}})
        return 201, self.checks[-1]

    @route("PATCH", r"~/check-runs/(\d+)")
    def _edit_check(self, request, check_id):
        check = next(check for check in self.checks if check["id"] == check_id)
        check.update(request.json)
        return 200, check

    @route("POST", r"/app/installations/(\d+)/access_tokens")
    def _token(self, request, installation):
        assert jwt.decode(request.token, options={"verify_signature": False})["iss"] == str(APP_ID)
        return 201, {"token": "app", "expires_at": stamp(hours=1)}

    @route("GET", "/app/hook/deliveries")
    def _deliveries(self, request):
        return 200, self.deliveries

    @route("POST", r"/app/hook/deliveries/(\d+)/attempts")
    def _redeliver(self, request, delivery):
        self.redelivered.append(delivery)
        return 202, {}

    @route("POST", "(?:/api)?/graphql")
    def _graphql(self, request):
        return self.graphql(request.json)

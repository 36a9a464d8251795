"""Check runs, commit statuses and workflow runs."""

from typing import Literal

from msgspec import Struct

from bot.history.timeline import Check
from bot.replay.facts import known_revision
from bot.replay.ids import node_id
from bot.replay.limits import check_length
from bot.replay.messages import Refusal
from bot.replay.rest.call import Call, created, route
from bot.replay.rest.shapes import Json, api_url, id_of, repository_json, user_json
from bot.replay.session import AGENT, Session


class _Status(Struct):
    state: Literal["error", "failure", "pending", "success"]
    context: str = "default"
    description: str | None = None
    target_url: str | None = None

    def __post_init__(self) -> None:
        check_length("status", self.description)


class _Output(Struct):
    title: str | None = None
    summary: str | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        check_length("check output", self.summary)
        check_length("check output", self.text)


class _RunChange(Struct, kw_only=True):
    status: str | None = None
    conclusion: str | None = None
    output: _Output | None = None


class _NewRun(_RunChange):
    name: str
    head_sha: str


def _sha(session: Session, ref: str) -> str:
    """The head of the task's PR is known even where the benchmark has no code."""
    pull = session.pull(session.number)
    head = known_revision(session, pull).head
    if ref.removeprefix("refs/") in (head, f"pull/{pull.number}/head"):
        return head
    return session.code.resolve(session, ref)


def _run_json(session: Session, run_id: int, check: Check) -> Json:
    url = api_url(session, f"check-runs/{run_id}")
    output = {"annotations_count": 0, "annotations_url": f"{url}/annotations"}
    return {
        "id": run_id,
        "node_id": node_id("CheckRun", run_id),
        "url": url,
        "name": check.name,
        "head_sha": check.sha,
        "status": "completed" if check.conclusion else "in_progress",
        "conclusion": check.conclusion and check.conclusion.lower(),
        "started_at": session.show(check.at),
        "completed_at": session.show(check.ended_at),
        "output": output | dict.fromkeys(["title", "summary", "text"]),
        "pull_requests": [],
        **dict.fromkeys(["html_url", "details_url", "external_id", "check_suite", "app"]),
    }


@route("GET", "/repo/commits/<path:ref>/check-runs")
def list_runs(call: Call, ref: str) -> object:
    session, sha = call.session, _sha(call.session, ref)
    session.note_stand_in("only the checks that the benchmark has")
    numbers = [pull.number for pull in session.replayed.history.pulls if any(one.sha == sha for one in pull.checks)]
    pulls = [session.pull(number) for number in numbers if session.past.item(number)]
    checks = [check for pull in pulls for check in pull.checks]
    runs = [_run_json(session, id_of(f"{one.sha} {one.name} {one.at}"), one) for one in checks]
    wanted = {"head_sha": sha, "name": call.get("check_name"), "status": call.get("status")}
    runs += session.posted["check-runs"]
    runs = [run for run in runs if all(value in ("", run[field]) for field, value in wanted.items())]
    if call.choice("filter", "latest", "all") == "latest":
        runs = list({run["name"]: run for run in runs}.values())
    return {"total_count": len(runs), "check_runs": call.page(runs)}


@route("GET", "/repo/check-runs/<int(min=1):run_id>")
def get_run(call: Call, run_id: int) -> Json:
    if run_id > len(call.session.posted["check-runs"]):
        raise Refusal(404, "Not Found")
    return call.session.posted["check-runs"][run_id - 1]


@route("PATCH", "/repo/check-runs/<int(min=1):run_id>")
def change_run(call: Call, run_id: int) -> object:
    session, run, change = call.session, get_run(call, run_id), call.body(_RunChange)
    run["status"] = change.status or run["status"]
    if change.conclusion:
        run.update(status="completed", conclusion=change.conclusion, completed_at=session.show(session.written_at))
    if output := change.output:
        run["output"].update(title=output.title, summary=output.summary, text=output.text)
    session.note_write(None, f"set the check {run['name']} to {run['conclusion'] or run['status']}")
    return run


@route("POST", "/repo/check-runs")
def add_run(call: Call) -> object:
    session, new = call.session, call.body(_NewRun)
    runs = session.posted["check-runs"]
    runs.append(_run_json(session, len(runs) + 1, Check(new.name, new.head_sha, session.written_at)))
    runs[-1]["status"] = "queued"
    return created(change_run(call, len(runs)))


def _statuses(session: Session, sha: str) -> list[Json]:
    session.note_stand_in("no commit statuses but the agent's own")
    return session.posted[f"statuses/{sha}"]


@route("GET", "/repo/commits/<path:ref>/statuses", "/repo/statuses/<path:ref>")
def list_statuses(call: Call, ref: str) -> object:
    return call.page(_statuses(call.session, _sha(call.session, ref))[::-1])


@route("GET", "/repo/commits/<path:ref>/status")
def combine_statuses(call: Call, ref: str) -> object:
    session, sha = call.session, _sha(call.session, ref)
    latest = list({status["context"]: status for status in _statuses(session, sha)}.values())
    states = {status["state"] for status in latest}
    return {
        "state": "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending",
        "sha": sha,
        "total_count": len(latest),
        "statuses": call.page(latest),
        "repository": repository_json(session),
        "commit_url": api_url(session, f"commits/{sha}"),
        "url": api_url(session, f"commits/{sha}/status"),
    }


@route("POST", "/repo/statuses/<sha>")
def add_status(call: Call, sha: str) -> object:
    session, new = call.session, call.body(_Status)
    session.note_write(None, f"set the status {new.context} to {new.state}")
    statuses = session.posted[f"statuses/{sha}"]
    statuses.append(
        {
            "id": len(statuses) + 1,
            "node_id": node_id("StatusContext", new.context),
            "url": api_url(session, f"statuses/{sha}"),
            "state": new.state,
            "context": new.context,
            "description": new.description,
            "target_url": new.target_url,
            "avatar_url": None,
            "creator": user_json(session, AGENT),
            **dict.fromkeys(["created_at", "updated_at"], session.show(session.written_at)),
        }
    )
    return created(statuses[-1])


@route("GET", "/repo/commits/<path:ref>/check-suites")
def list_suites(call: Call, ref: str) -> object:
    call.session.note_stand_in("no check suites")
    return {"total_count": 0, "check_suites": []}


@route("GET", "/repo/actions/runs", "/repo/actions/workflows/<workflow>/runs")
def list_workflow_runs(call: Call, workflow: str = "") -> object:
    call.session.note_stand_in("no workflow runs")
    return {"total_count": 0, "workflow_runs": []}

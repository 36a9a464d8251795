"""Answers one workflow run's requests to the runner's services, and gives the variables that lead actions to them."""

from pathlib import Path
from typing import Any, Final

from bot.replay.messages import Refusal, Request, Response, Unserved
from bot.replay.services.artifacts import BLOB_PATH, RESULTS_HOST, Artifacts
from bot.replay.services.tokens import identity_token, runtime_token
from bot.replay.session import Session
from bot.storage.yaml import as_table, read_yaml

_IDENTITY_HOST: Final = "run-actions.actions.githubusercontent.com"
# Here claude-code-action trades its OIDC token for a token of Claude's GitHub App.
_EXCHANGE: Final = ("api.anthropic.com", "/api/github/github-app-token-exchange")
_ARTIFACT_SERVICE: Final = "/twirp/github.actions.results.api.v1.ArtifactService"
_CACHE_SERVICE: Final = "/twirp/github.actions.results.api.v1.CacheService"


def _grants_identity(workflow: dict[str, Any]) -> bool:
    """Whether any job has the permission `id-token: write`. A job's own permissions replace the workflow's."""
    jobs = [as_table(job) for job in as_table(workflow.get("jobs")).values()]
    granted = (job.get("permissions", workflow.get("permissions")) for job in jobs)
    return any(one == "write-all" or as_table(one).get("id-token") == "write" for one in granted)


def service_variables(workflow: Path) -> dict[str, str]:
    """Return the variables for a workflow's steps. As on GitHub, one that lacks the permission gets no OIDC token."""
    variables = {
        "ACTIONS_RUNTIME_TOKEN": runtime_token(),
        "ACTIONS_RESULTS_URL": f"https://{RESULTS_HOST}/",
        "ACTIONS_CACHE_SERVICE_V2": "true",
    }
    if _grants_identity(read_yaml(workflow)):
        # Clients append `&audience=`, so the URL needs a query.
        variables["ACTIONS_ID_TOKEN_REQUEST_URL"] = f"https://{_IDENTITY_HOST}/idtoken?api-version=2.0"
        variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = runtime_token()
    return variables


def is_service(host: str, path: str) -> bool:
    return host in (RESULTS_HOST, _IDENTITY_HOST) or (host, path) == _EXCHANGE


class Services:
    """Nothing here outlives the run, so one PR's call cannot pass anything to another's."""

    def __init__(self, session: Session, github_token: str) -> None:
        self._session, self._github_token = session, github_token
        self._artifacts = Artifacts()

    def _route(self, request: Request) -> Response:
        if request.host == _IDENTITY_HOST:
            return Response.json({"value": identity_token(self._session, request.query.get("audience"))})
        if (request.host, request.path) == _EXCHANGE:
            return Response.json({"token": self._github_token})
        if request.path.startswith(BLOB_PATH):
            return self._artifacts.transfer(request)
        service, _, method = request.path.rpartition("/")
        if service == _ARTIFACT_SERVICE:
            return Response.json(self._artifacts.call(method, request.body))
        if service == _CACHE_SERVICE:
            # To a lookup this says that nothing was found, and to a save that it is not wanted. Neither fails a step.
            return Response.json({"ok": False})
        raise Unserved(f"{request.method} {request.host}{request.path}")

    def respond(self, request: Request) -> Response:
        """Errors are in the form of Twirp, the protocol of these services, whose clients show `msg`."""
        try:
            return self._route(request)
        except Refusal as refusal:
            return Response.json({"msg": str(refusal)}, refusal.status)
        except Unserved as error:
            self._session.note_unserved(error)
            return Response.json({"msg": f"paretobot's replay does not serve {error}."}, 400)

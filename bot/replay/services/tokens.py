"""The made-up JSON Web Tokens of a workflow run. Their signature is a fixed word, so no real service accepts them."""

from base64 import urlsafe_b64encode
from collections.abc import Mapping
from time import time
from typing import Final

import msgspec

from bot.replay.session import Session

_SIGNATURE: Final = "MadeUpAndNotSignedByParetobot000"
_LIFETIME_SECONDS: Final = 6 * 3600
# The ids by which the artifact service knows the run and the job.
BACKEND_IDS: Final = {"workflow_run_backend_id": "run", "workflow_job_run_backend_id": "job"}


def _make_token(claims: Mapping[str, object]) -> str:
    parts = (msgspec.json.encode(part) for part in ({"alg": "RS256", "typ": "JWT"}, claims))
    return ".".join([*(urlsafe_b64encode(part).decode().rstrip("=") for part in parts), _SIGNATURE])


def runtime_token() -> str:
    """Return the token with which actions call the runner's services. They read the backend ids from its scope."""
    return _make_token({"scp": ":".join(["Actions.Results", *BACKEND_IDS.values()])})


def identity_token(session: Session, audience: str | None) -> str:
    """Return an OIDC token with the claims that say which repository the run belongs to."""
    now = int(time())
    return _make_token(
        {
            "iss": "https://token.actions.githubusercontent.com",
            "aud": audience or f"https://github.com/{session.owner}",
            "sub": f"repo:{session.repo}:pull_request",
            "repository": session.repo,
            "repository_owner": session.owner,
            "iat": now,
            "nbf": now,
            "exp": now + _LIFETIME_SECONDS,
        }
    )


def holds_token(data: bytes) -> bool:
    return _SIGNATURE.encode() in data

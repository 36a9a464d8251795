"""Downloading an artifact, and uploading one through the runner's artifact service."""

import re
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from typing import Any, Final
from urllib.parse import urljoin

import jwt
import requests
from requests.adapters import Retry

from bot.errors import GitHubError, InputError, NameTakenError, NotFoundError, OutageError
from bot.github.refusals import words_of
from bot.github.repository import Repository
from bot.github.session import NetworkError, open_session
from bot.github.types import Artifact
from bot.storage.bundle import MAX_PACKED_BYTES
from bot.storage.disk import check_size

_SERVICE: Final = "/twirp/github.actions.results.api.v1.ArtifactService/"
_TIMEOUT_SECONDS: Final = 60
_FULL_STORAGE: Final = (
    "The artifact storage quota is used up. Delete old artifacts or raise the Actions budget, "
    "and re-run the job once GitHub has recalculated the usage, which can take hours."
)


def _session() -> requests.Session:
    """For signed URLs and the artifact service, neither of which may be sent the GitHub token."""
    statuses = (429, 500, 502, 503, 504)
    retry = Retry(
        4,
        backoff_factor=0.5,
        status_forcelist=statuses,
        allowed_methods=None,
        retry_after_max=30,
        raise_on_status=False,
    )
    return open_session(retry)


def _failure(doing: str, error: requests.RequestException) -> GitHubError:
    """The error's own text holds the signed URL, so only its type and the reply's words are shown."""
    if isinstance(error, NetworkError):
        return OutageError(f"{doing} failed. {error}")
    if error.response is None:
        return OutageError(f"{doing} failed ({type(error).__name__}). Try again when GitHub has recovered.")
    status, words = error.response.status_code, words_of(error.response.text)
    said = f"{doing} failed with {status}" + (f" ({words})" if words else "")
    if re.search("insufficient usage|quota", words, re.IGNORECASE):
        return GitHubError(f"{said}. {_FULL_STORAGE}")
    if status == 429 or status >= 500:
        return OutageError(f"{said}. Try again when GitHub has recovered.")
    if words:
        return GitHubError(f"{said}. Resolve what GitHub names, and re-run the job.")
    # Storage gives no words when a signed URL has run out, and the next try gets a new one.
    return OutageError(f"{said}. Try again, and check that no proxy or firewall blocks GitHub's artifact storage.")


def download(repo: Repository, artifact: Artifact) -> bytes | None:
    """The artifact's bytes, or None if it has expired. Raises InputError if it is too large or damaged."""
    source = f"artifact {artifact.id}"
    if artifact.expired:
        return None
    check_size(artifact.size_in_bytes, MAX_PACKED_BYTES, source)
    try:
        location = repo.client.send("GET", f"{repo.path}/actions/artifacts/{artifact.id}/zip").headers.get("location")
    except NotFoundError:
        return None
    data = bytearray()
    try:
        with _session() as session, session.get(location or "", stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 20):
                data += chunk
                check_size(len(data), MAX_PACKED_BYTES, source)
    except requests.RequestException as error:
        raise _failure(f"Downloading {source}", error) from None
    if artifact.digest and artifact.digest.lower() != f"sha256:{sha256(data).hexdigest()}":
        raise InputError(f"{source}: its content does not match its digest. Run its workflow again.")
    return bytes(data)


def _put_blob(session: requests.Session, url: str, data: bytes) -> None:
    """Send the data as one block, then commit the list of blocks, as Azure's blob storage requires."""
    block_id = b64encode(b"0" * 48).decode()
    session.put(url, data, params={"comp": "block", "blockid": block_id}, timeout=_TIMEOUT_SECONDS).raise_for_status()
    block_list = f"<BlockList><Latest>{block_id}</Latest></BlockList>".encode()
    headers = {"x-ms-blob-content-type": "application/zip"}
    response = session.put(url, block_list, params={"comp": "blocklist"}, headers=headers, timeout=_TIMEOUT_SECONDS)
    response.raise_for_status()


class ArtifactService:
    """The runner gives container actions a URL and a token for it; `run:` steps get neither."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token

    def _job(self) -> dict[str, str]:
        """Read the ids of the run and the job out of the runner's token."""
        try:
            scopes = jwt.decode(self._token, options={"verify_signature": False})["scp"].split()
            _, run, job = next(scope for scope in scopes if scope.startswith("Actions.Results:")).split(":")
        except (jwt.PyJWTError, KeyError, StopIteration, ValueError):
            raise GitHubError("The runner's token does not allow artifact uploads. Update the runner.") from None
        return {"workflow_run_backend_id": run, "workflow_job_run_backend_id": job}

    def _call(self, session: requests.Session, method: str, **fields: object) -> Any:
        response = session.post(
            urljoin(self._url, _SERVICE + method),
            json={**self._job(), **fields},
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=_TIMEOUT_SECONDS,
        )
        if response.status_code == 409:
            raise NameTakenError(f"This run already has an artifact {fields['name']}. Give each step its own agent-id.")
        response.raise_for_status()
        if not response.json().get("ok"):
            words = words_of(response.text)
            said = f"The artifact service refused {method}" + (f" ({words})" if words else "")
            raise OutageError(f"{said}. Check the storage quota, and re-run the job.")
        return response.json()

    def upload(self, name: str, data: bytes, mask: Callable[[str], None]) -> None:
        """Store a zip as an artifact of this run. `mask` is given the signed URL, to keep it out of the log."""
        try:
            with _session() as session:
                # Version 4 is what actions/upload-artifact@v4 sends, and the only one that `act` takes.
                created = self._call(session, "CreateArtifact", name=name, version=4)
                url = created.get("signed_upload_url") or created.get("signedUploadUrl", "")
                mask(url)
                _put_blob(session, url, data)
                digest = f"sha256:{sha256(data).hexdigest()}"
                self._call(session, "FinalizeArtifact", name=name, size=str(len(data)), hash=digest)
        except requests.RequestException as error:
            raise _failure(f"Uploading {name}", error) from None

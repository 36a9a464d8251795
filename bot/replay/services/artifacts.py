"""The artifacts of one workflow run, kept in memory and served as upload-artifact and download-artifact v4+ expect.

A client asks the artifact service for a URL, and then sends the content there in blocks, as to Azure's Blob Storage.
"""

import re
from hashlib import sha256
from itertools import count
from typing import Final
from urllib.parse import quote

import msgspec
from msgspec import Struct

from bot.replay.messages import Refusal, Request, Response, Unserved
from bot.replay.services.tokens import BACKEND_IDS
from bot.storage.codec import DECODE_ERRORS

RESULTS_HOST: Final = "results-receiver.actions.githubusercontent.com"
# Azure's client takes the first two parts of a path for a container's name and a blob's.
BLOB_PATH: Final = "/artifacts/"
_LISTED_BLOCK: Final = re.compile(rb"<(?:Latest|Uncommitted)>([^<]*)<")
_MOST_BYTES: Final = 512 * 2**20


class _Arguments(Struct):
    """The fields of all the service's methods that matter here."""

    name: str = ""
    name_filter: str | None = None
    id_filter: int | None = None


class _Artifact(Struct):
    id: int
    name: str
    blocks: dict[str, bytes] = {}
    content: bytes = b""
    content_type: str = "application/zip"
    is_finalized: bool = False

    @property
    def url(self) -> str:
        return f"https://{RESULTS_HOST}{BLOB_PATH}{self.id}?sig=made-up-signature"

    def describe(self) -> dict[str, str]:
        digest = f"sha256:{sha256(self.content).hexdigest()}"
        size = str(len(self.content))
        return BACKEND_IDS | {"database_id": str(self.id), "name": self.name, "size": size, "digest": digest}


class Artifacts:
    def __init__(self) -> None:
        self._by_name: dict[str, _Artifact] = {}
        self._ids = count(1)
        self._bytes_received = 0

    def _named(self, name: str) -> _Artifact:
        if name not in self._by_name:
            raise Refusal(404, "artifact not found")
        return self._by_name[name]

    def call(self, method: str, body: bytes) -> object:
        """Run a method of the artifact service, and return its reply."""
        try:
            arguments = msgspec.json.decode(body, type=_Arguments, strict=False)
        except DECODE_ERRORS as error:
            raise Refusal(400, f"the request could not be decoded: {error}") from error
        name = arguments.name
        match method:
            case "CreateArtifact":
                if name in self._by_name and self._by_name[name].is_finalized:
                    raise Refusal(409, "an artifact with this name already exists on the workflow run")
                self._by_name[name] = _Artifact(next(self._ids), name)
                return {"ok": True, "signed_upload_url": self._by_name[name].url}
            case "FinalizeArtifact":
                self._named(name).is_finalized = True
                return {"ok": True, "artifact_id": str(self._named(name).id)}
            case "ListArtifacts":
                found = [
                    one.describe()
                    for one in self._by_name.values()
                    if one.is_finalized
                    and arguments.name_filter in (None, one.name)
                    and arguments.id_filter in (None, one.id)
                ]
                return {"artifacts": found}
            case "GetSignedArtifactURL":
                return {"signed_url": self._named(name).url}
            case "DeleteArtifact":
                deleted = self._named(name)
                del self._by_name[name]
                return {"ok": True, "artifact_id": str(deleted.id)}
        raise Unserved(f"the artifact service's {method}")

    def transfer(self, request: Request) -> Response:
        """Take in or give out an artifact's content."""
        artifact = next((one for one in self._by_name.values() if request.path == f"{BLOB_PATH}{one.id}"), None)
        if artifact is None:
            raise Refusal(404, "artifact not found")
        if request.method != "PUT":
            disposition = f"attachment; filename*=UTF-8''{quote(artifact.name)}"
            headers = {"Content-Type": artifact.content_type, "Content-Disposition": disposition}
            return Response(200, artifact.content, headers)
        self._bytes_received += len(request.body)
        if self._bytes_received > _MOST_BYTES:
            raise Unserved(f"artifacts of over {_MOST_BYTES // 2**20} MiB in one run")
        match request.query.get("comp"):
            case "block":
                artifact.blocks[request.query.get("blockid", "")] = request.body
            case "blocklist":
                listed = [name.decode(errors="replace") for name in _LISTED_BLOCK.findall(request.body)]
                if not artifact.blocks.keys() >= set(listed):
                    raise Refusal(400, "the list names a block that was not uploaded")
                artifact.content, artifact.blocks = b"".join(artifact.blocks[name] for name in listed), {}
            case _:
                artifact.content = request.body
        artifact.content_type = request.headers.get("x-ms-blob-content-type", artifact.content_type)
        return Response(201)

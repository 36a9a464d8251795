"""Turns GitHub's refusals into errors that quote its own words, and give only advice that fits them."""

import re
from typing import Final

import msgspec

from bot.errors import ForbiddenError, GitHubError, NotFoundError, OutageError

_MAX_CHARACTERS: Final = 600
_SIGNED_URL: Final = re.compile(r"https?://\S*[?&][\w-]*(sig|signature|token)=\S*", re.IGNORECASE)


def _describe(error: object) -> str:
    """An item of `errors` is a sentence, an object with a message, or the name of a field with a code."""
    if not isinstance(error, dict):
        return str(error)
    if error.get("message"):
        return str(error["message"])
    return " ".join(str(error[key]) for key in ("resource", "field", "code") if error.get(key))


def words_of(body: str) -> str:
    """What a failure's body says: REST's `message` and `errors`, GraphQL's `errors`, or the artifact service's `msg`.

    A body that is not JSON, such as a proxy's page, says nothing.
    """
    try:
        fields = msgspec.json.decode(body, type=dict[str, object])
    except msgspec.DecodeError:
        return ""
    errors = fields.get("errors")
    parts = [fields.get("message"), fields.get("msg"), *(errors if isinstance(errors, list) else [errors])]
    distinct = dict.fromkeys(_describe(part) for part in parts if part)
    words = " ".join("; ".join(part for part in distinct if part).split())
    return _SIGNED_URL.sub("[a signed URL]", words)[:_MAX_CHARACTERS]


def lacks_permission(words: str) -> bool:
    """GitHub also refuses for SAML, an IP allow list, a lock, an archive or a quota, which no permission fixes."""
    return "not accessible by" in words.lower()


def _permission(verb: str, path: str) -> str:
    """Name the token permission that a request needs, as a workflow file spells it."""
    level = "read" if verb == "GET" else "write"
    for part, scope in (("/actions/", "actions"), ("/check-runs", "checks"), ("/(issues|pulls)", "pull-requests")):
        if re.search(f"^/repos/[^/]+/[^/]+.*{part}", path):
            return f"{scope}: {level}"
    return "contents: read"


def rest_failure(verb: str, path: str, status: int, body: str) -> GitHubError:
    words = words_of(body)
    said = f"GitHub answered {verb} {path} with {status}" + (f" ({words})" if words else "")
    if status == 401:
        return GitHubError(f"{said}. The token is wrong or has expired; give a valid one.")
    if status == 403 and not lacks_permission(words):
        if words:
            return ForbiddenError(f"{said}. Resolve what GitHub names, and try again.")
        return ForbiddenError(f"{said}, and gave no reason. Check that no proxy or firewall blocks the request.")
    if status == 403 and path.startswith("/repos/"):
        needed = _permission(verb, path)
        return ForbiddenError(f"{said}. The token needs `{needed}`. In a workflow, add:\npermissions:\n  {needed}")
    if status == 403:
        return ForbiddenError(f"{said}. Give the token access to the repository.")
    if status in (404, 410):
        return NotFoundError(f"{said}. Check the name, and that the token can see it.")
    if status >= 500:
        return OutageError(f"{said}. Try again when GitHub has recovered.")
    return GitHubError(f"{said}.")

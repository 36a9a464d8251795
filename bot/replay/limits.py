"""GitHub's size limits. Replay refuses or cuts at the same sizes, so an agent that dies of one on GitHub does here."""

from collections.abc import Collection, Sized
from typing import Final, Literal

from bot.replay.messages import Refusal

MOST_PULL_COMMITS: Final = 250
MOST_PULL_FILES: Final = 3000
MOST_DIFF_FILES: Final = 300
MOST_DIFF_LINES: Final = 20_000
LARGEST_PATCH_BYTES: Final = 500 * 1024
MOST_FOLDER_ENTRIES: Final = 1000
MOST_TREE_ENTRIES: Final = 100_000
LARGEST_ENCODED_FILE_BYTES: Final = 1024 * 1024
MOST_SEARCH_RESULTS: Final = 1000
MOST_NUMBERED_ISSUES: Final = 10_000

Field = Literal["body", "title", "labels", "label name", "label description", "search text", "status", "check output"]
_LONGEST: Final[dict[Field, int]] = {
    "body": 65_536,
    "title": 256,
    "labels": 100,
    "label name": 50,
    "label description": 100,
    "search text": 256,
    "status": 140,
    "check output": 65_535,
}


def check_length(field: Field, value: Sized | None) -> None:
    if value and len(value) > _LONGEST[field]:
        raise Refusal(422, f"Validation Failed: {field} is too long (maximum is {_LONGEST[field]}).")


def check_comment(text: str) -> None:
    if not text.strip():
        raise Refusal(422, "Validation Failed: body cannot be blank.")
    check_length("body", text)


def check_pull_diff(patches: Collection[str]) -> None:
    """Refuse a PR's diff if it is too large for the API. Its files can still be listed."""
    lines = sum(patch.count("\n") for patch in patches)
    for unit, count, limit in (("files", len(patches), MOST_DIFF_FILES), ("lines", lines, MOST_DIFF_LINES)):
        if count > limit:
            errors = [{"resource": "PullRequest", "field": "diff", "code": "too_large"}]
            raise Refusal(406, f"Sorry, the diff exceeded the maximum number of {unit} ({limit}).", errors)


def is_patch_shown(patch: str) -> bool:
    """Say whether a list of changed files includes this file's patch. GitHub leaves out a very large one."""
    return patch.count("\n") <= MOST_DIFF_LINES and len(patch.encode()) <= LARGEST_PATCH_BYTES

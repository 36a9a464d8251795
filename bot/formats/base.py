"""The vocabulary and the struct options that every format shares."""

from collections import Counter
from typing import Annotated, Final, Literal, get_args

from msgspec import Meta, Struct

from bot.errors import InputError

Action = Literal["merge", "close", "request_changes", "label", "hold"]
ACTIONS: Final[tuple[Action, ...]] = get_args(Action)

# Besides the actions: the agent declined, said nothing, or its call failed.
Answer = Literal[Action, "abstain", "silent", "failed"]
Reversal = Literal["reversal_reopened", "reversal_reverted"]

# The versions of benchmarks and results that this release opens, and the one that it writes.
FormatVersion = Literal[1, 2, 3]
FORMAT_VERSION: Final = 3

Id = Annotated[str, Meta(min_length=1, max_length=256)]
SHA256_PATTERN: Final = "^[0-9a-f]{64}$"
# The length bound rejects a trailing newline, which `$` alone lets through.
Sha256 = Annotated[str, Meta(pattern=SHA256_PATTERN, max_length=64)]

# The first line of printed Markdown and the second of a page, by which a saved copy is known as ours.
REPORT_MARKER: Final = "<!-- paretobot: report -->\n"

DEFAULT_AGENT_ID: Final = "agent"
CONFIG_FILE: Final = "paretobot.toml"
MAX_FAILED_SHARE: Final = 0.02
# A gap in more of the tasks than this would hint at the outcome, and leaving those out would select by it.
MAX_WITHHELD_SHARE: Final = 0.05


class Format(Struct, rename="camel", omit_defaults=True, gc=False):
    """Keys are camelCase and defaults are not written. No format holds a cycle, so the collector skips them."""


def work_unit_id(repo: str, number: int) -> str:
    """A PR's id in every format, such as `acme/widgets#12`."""
    return f"{repo}#{number}"


def repo_of(work_unit_id: str) -> str:
    return work_unit_id.rpartition("#")[0]


def repos_of(ids: list[str]) -> list[str]:
    """Return the repositories of these work unit ids, in the order in which they first occur."""
    return list(dict.fromkeys(map(repo_of, ids)))


def check_distinct(ids: list[str], source: str) -> None:
    """Refuse a file that lists an id more than once."""
    if len(set(ids)) < len(ids):
        twice = min(id_ for id_, count in Counter(ids).items() if count > 1)
        raise InputError(f"{source} lists {twice!r} twice. Restore the file, or make it again.")

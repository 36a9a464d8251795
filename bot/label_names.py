"""Says when two names are the same label: when they look the same, however they were typed or encoded."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

# The colons within a name such as `status:on:hold` are separators.
_SHORTCODE: Final = re.compile(r"(?<!\w):[\w+-]+:")
# Soft hyphens, joiners, direction marks, fillers and variation selectors. Tag characters stay: they tell flags apart.
_INVISIBLE: Final = re.compile(
    r"[\u00ad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff"
    r"\uffa0\U000e0100-\U000e01ef]"
)
_PLAIN_PUNCTUATION: Final = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2012\u2013\u2212", "'''\"\"----")


def _emoji(shortcode: re.Match[str]) -> str:
    from rich.emoji import Emoji  # Its table is large, and few names have a shortcode.

    return Emoji.replace(shortcode[0])


@lru_cache(maxsize=4096)
def label_identity(name: str) -> str:
    """Return the form in which labels are compared. It is never shown or stored."""
    visible = _INVISIBLE.sub("", _SHORTCODE.sub(_emoji, name))
    # Folding can undo the normal form, so Unicode's caseless matching normalizes on both sides of it.
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", visible).casefold())
    return " ".join(folded.translate(_PLAIN_PUNCTUATION).split())


def label_identities(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(label_identity, names))


def distinct_labels(names: Iterable[str]) -> list[str]:
    """Return each label once, in its first spelling."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(label_identity(name), name)
    return list(spellings.values())


def labels_except(names: Iterable[str], others: Iterable[str]) -> list[str]:
    left_out = label_identities(others)
    return [name for name in names if label_identity(name) not in left_out]

"""Takes credentials out of text. Mask a text before cutting it short, as half a key is no longer recognized."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Final
from urllib.parse import quote, quote_plus

from bot.label_names import label_identities, label_identity

MASK: Final = "***"
_SHORTEST_SECRET: Final = 8
_SECRET_NAME: Final = re.compile(
    r"""
    (?<![A-Z])
    (?: (?:API|ACCESS|SECRET|PRIVATE)?KEY | [A-Z]*(?:TOKEN|SECRET|PASSWORD|PASSWD) | CREDENTIAL | PASSPHRASE
        | PASS | PAT | AUTH | AUTHORIZATION | (?<=_)PWD )
    S? (?![A-Z])
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Such a variable says where a credential is kept.
_NAME_OF_A_PLACE: Final = re.compile(r"_(FILE|PATH|DIR|SOCK)$", re.IGNORECASE)
# Such a setting names a label, as AUTH_LABEL=Refactoring does. A value with a digit could be a key all the same.
_SETTING_OF_A_LABEL: Final = re.compile(r"[^=]*_LABELS?=\D*", re.IGNORECASE)
_PASSWORD_IN_URL: Final = re.compile(r"""(://[^\s/:"'<>]*+:)[^\s/?#"<>]+(?=@)""")
_KEY_IN_URL: Final = re.compile(
    r"""
    ( (?:[?&]|&amp;|\\u0026)
      (?:[\w.-]{0,40}[_.-]|api|access|auth|client|secret|private)?
      (?:key|token|secret|password|passwd|pwd|credential|signature|sig|auth|authorization) = )
    [^\s&#"'`<>\\)]+
    """,
    re.VERBOSE | re.IGNORECASE,
)


def _spellings(secret: str) -> set[str]:
    """Return the secret as it is, as it stands in a URL, and as it stands in a JSON string."""
    data = os.fsencode(secret)
    in_urls = {quote(data), quote(data, safe=""), quote_plus(data)}
    in_lower_case = {re.sub("%..", lambda escape: escape[0].lower(), spelling) for spelling in in_urls}
    in_json = json.dumps(secret)[1:-1]
    return {secret, in_json, in_json.replace("/", r"\/"), *in_urls, *in_lower_case}


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAME_OF_A_PLACE.search(name)


def _secrets(env: Mapping[str, str]) -> list[str]:
    """The longest come first, as one secret may hold another."""
    found: set[str] = set()
    for name in env:
        if is_secret_name(name):
            value = env[name].strip()
            if len(value) >= _SHORTEST_SECRET and not _SETTING_OF_A_LABEL.fullmatch(f"{name}={value}"):
                found |= _spellings(value)
    return sorted(found, key=lambda secret: (-len(secret), secret))


def masker() -> Callable[[str], str]:
    """Return a function like `mask` for many texts, which reads the environment only once."""
    secrets = _secrets(os.environ)

    def mask_text(text: str) -> str:
        for secret in secrets:
            if secret in text:
                text = text.replace(secret, MASK)
        if "://" in text:
            text = _PASSWORD_IN_URL.sub(rf"\1{MASK}", text)
        if "=" in text:
            text = _KEY_IN_URL.sub(rf"\1{MASK}", text)
        return text

    return mask_text


def label_masker(public: Iterable[str]) -> Callable[[str], str]:
    """Return a function that masks a label, unless it is one of the repository's `public` labels, which are no secret.

    Names match as they do when they are scored, so that masking cannot change a score.
    """
    known = label_identities(public)
    mask_text = masker()
    return lambda name: name if label_identity(name) in known else mask_text(name)


def mask(text: str) -> str:
    """Hide the environment's credentials, passwords in URLs, and URL parameters that are named like keys."""
    return masker()(text) if text else text


def quote_start(text: str, length: int = 60) -> str:
    """Quote the start of a user's text for an error, masked before it is cut."""
    return repr(mask(text)[:length])

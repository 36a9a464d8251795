"""Node ids, which are the same in REST and in GraphQL."""

from base64 import urlsafe_b64decode, urlsafe_b64encode


def node_id(kind: str, key: object) -> str:
    """`kind` is the GraphQL type. `key` is an item's number, a comment's id, a login, a name or a SHA."""
    return urlsafe_b64encode(f"{kind}:{key}".encode()).decode()


def read_node_id(text: str) -> tuple[str, str]:
    """Return the kind and the key, which are empty if the text is not an id."""
    try:
        kind, _, key = urlsafe_b64decode(text).decode().partition(":")
    except ValueError:
        return "", ""
    return kind, key

"""How a field of the schema finds its value, and how a connection is paged.

An object is a `View`, or a dict by the schema's own names. A view serves `createdAt` with its member `created_at`, and
a method gets the field's arguments in the same spelling, and `info` if it takes that.
A connection's member returns a whole list, or a `Listing`.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from inspect import signature
from typing import Any, ClassVar, Final

from graphql import GraphQLResolveInfo, get_named_type

from bot.replay.graphql.unbidden import is_noise
from bot.replay.messages import Refusal, Unserved
from bot.replay.session import Session

Fields = dict[str, Any]

_LARGEST_PAGE: Final = 100
_PAGING: Final = ("first", "last", "after", "before")
_ABSENT: Final = object()


@dataclass
class View:
    """`FIXED` holds the fields that never vary. `NEUTRAL` holds stand-ins for those that the history does not keep."""

    FIXED: ClassVar[Mapping[str, object]] = {}
    NEUTRAL: ClassVar[Mapping[str, object]] = {}

    session: Session

    def typename(self) -> str:
        return type(self).__name__


@dataclass
class Listing:
    """A connection that makes nodes only of the keys on the page. `fields` are those beyond the usual ones."""

    keys: Sequence[Any]
    node: Callable[[Any], object] = lambda key: key
    fields: Fields = field(default_factory=dict)


@cache
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _cursor(place: int) -> str:
    return b64encode(f"cursor:{place}".encode()).decode()


def _place(cursor: str) -> int:
    try:
        return abs(int(b64decode(cursor).removeprefix(b"cursor:")))
    except ValueError:
        raise Refusal(422, f"`{cursor}` does not appear to be a valid cursor.") from None


def _page(
    name: str, listing: Listing, first: int | None, last: int | None, after: str | None, before: str | None
) -> Fields:
    if first is not None and last is not None:
        raise Refusal(422, f"Passing both `first` and `last` to paginate the `{name}` connection is not supported.")
    size, total = last if first is None else first, len(listing.keys)
    if not 0 <= (size or 0) <= _LARGEST_PAGE:
        raise Refusal(422, f"Requesting {size} records on the `{name}` connection is outside the limit of 100 records.")
    places = range(total)[_place(after) + 1 if after else 0 : _place(before) if before else total]
    places = places[:first] if last is None else places[max(len(places) - last, 0) :]

    def nodes() -> list[object]:
        if size is None:
            raise Refusal(422, f"You must provide a `first` or `last` value to paginate the `{name}` connection.")
        return [listing.node(listing.keys[place]) for place in places]

    return {
        "totalCount": total,
        "nodes": nodes,
        "edges": lambda: [{"cursor": _cursor(at), "node": node} for at, node in zip(places, nodes(), strict=True)],
        "pageInfo": {
            "hasNextPage": places.stop < total,
            "hasPreviousPage": places.start > 0,
            "startCursor": _cursor(places[0]) if places else None,
            "endCursor": _cursor(places[-1]) if places else None,
        },
        **listing.fields,
    }


@cache
def _parameters(method: Callable[..., object]) -> frozenset[str]:
    return frozenset(signature(method).parameters)


def _member(view: View, info: "GraphQLResolveInfo[Session]", arguments: Fields) -> object:
    """An argument that the query sets and the method does not take is unserved."""
    name, owner = info.field_name, info.parent_type.name
    if name in view.FIXED:
        return view.FIXED[name]
    if name in view.NEUTRAL:
        if not is_noise(info):
            view.session.note_stand_in(f"a neutral {owner}.{name}")
        return view.NEUTRAL[name]
    method = getattr(type(view), snake_case(name), None)
    if not callable(method):
        return _ABSENT
    # A mutation's only argument is its input, whose fields the method takes one by one.
    given = {key: value for key, value in arguments.pop("input", arguments).items() if value is not None}
    mutation_id = given.pop("clientMutationId", None)
    taken = {key: value for key, value in given.items() if snake_case(key) in _parameters(method)}
    written = {argument.name.value for argument in info.field_nodes[0].arguments or ()}
    for key in given.keys() - taken.keys():
        if given[key] and (key in written or owner == "Mutation"):
            raise Unserved(f"the argument {key} of the GraphQL field {owner}.{name}")
    if "info" in _parameters(method):
        taken["info"] = info
    call = partial(method, view, **{snake_case(key): value for key, value in taken.items()})
    return (lambda: {**call(), "clientMutationId": mutation_id}) if owner == "Mutation" else call


def resolve_field(source: View | Fields, info: "GraphQLResolveInfo[Session]", **arguments: Any) -> object:
    paging = [arguments.pop(name, None) for name in _PAGING]
    value = source.get(info.field_name, _ABSENT) if isinstance(source, dict) else _member(source, info, arguments)
    if value is _ABSENT:
        raise Unserved(f"the GraphQL field {info.parent_type.name}.{info.field_name}")
    if callable(value):
        value = value()
    if isinstance(value, list) and get_named_type(info.return_type).name.endswith("Connection"):
        value = Listing(value)
    return _page(info.field_name, value, *paging) if isinstance(value, Listing) else value


def resolve_type(source: View | Fields, *_: object) -> str:
    return str(source["__typename"]) if isinstance(source, dict) else source.typename()

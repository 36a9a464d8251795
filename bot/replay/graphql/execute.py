"""Answers `POST /graphql`."""

import gzip
from functools import cache, lru_cache
from importlib.resources import files
from threading import Lock
from typing import Any, Final

import graphql
import msgspec
from graphql import DocumentNode, GraphQLError, GraphQLSchema, OperationType

from bot.replay.graphql.mutations import Mutation
from bot.replay.graphql.query import Query
from bot.replay.graphql.views import resolve_field, resolve_type
from bot.replay.messages import Refusal, Request, Response, Unserved
from bot.replay.session import Session

# GitHub accepts the queries of `gh` that break the rule on overlapping fields.
_RULES: Final = [rule for rule in graphql.specified_rules if rule is not graphql.OverlappingFieldsCanBeMergedRule]
_ERROR_TYPES: Final = {403: "FORBIDDEN", 404: "NOT_FOUND"}
_BUILDING: Final = Lock()


class _Call(msgspec.Struct, rename="camel"):
    query: str
    variables: dict[str, Any] | str | None = None  # GitHub also takes them as JSON in a string.
    operation_name: str | None = None


@cache
def _build_schema() -> GraphQLSchema:
    source = gzip.decompress(files(__package__).joinpath("schema.graphql.gz").read_bytes()).decode()
    return graphql.build_schema(source, assume_valid=True, no_location=True)


def schema() -> GraphQLSchema:
    """The first call takes about a second, and other threads wait for it."""
    with _BUILDING:
        return _build_schema()


@lru_cache(maxsize=256)
def _read(query: str) -> tuple[DocumentNode, list[GraphQLError]]:
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document, _RULES)


def _report(session: Session, error: GraphQLError) -> dict[str, object]:
    match error.original_error:
        case Unserved() as unserved:
            session.note_unserved(unserved)
            return {**error.formatted, "type": "UNSERVED", "message": f"paretobot's replay does not serve {unserved}."}
        case Refusal(status=status):
            return {**error.formatted, "type": _ERROR_TYPES.get(status, "UNPROCESSABLE")}
        case Exception() as fault if error.path and not isinstance(fault, GraphQLError):
            raise fault
    return {**error.formatted}


def respond(session: Session, request: Request) -> Response:
    """As on GitHub, a query that is wrong, or that fails in part, has the status 200 and a list of `errors`."""
    try:
        call = msgspec.json.decode(request.body, type=_Call)
        variables = call.variables or {}
        if isinstance(variables, str):
            variables = msgspec.json.decode(variables, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refusal(400, f"Problems parsing JSON: {error}") from error
    try:
        document, errors = _read(call.query)
    except GraphQLError as error:
        return Response.json({"errors": [error.formatted]})
    except RecursionError:
        return Response.json({"errors": [{"message": "The query is nested too deeply."}]})
    if errors:
        return Response.json({"errors": [error.formatted for error in errors]})

    operation = graphql.get_operation_ast(document, call.operation_name or None)
    is_mutation = operation is not None and operation.operation is OperationType.MUTATION
    if operation and operation.name:
        session.note_request(f"GraphQL {operation.operation.value} {operation.name.value}")
    result = graphql.execute_sync(
        schema(),
        document,
        root_value=Mutation(session) if is_mutation else Query(session),
        context_value=session,
        variable_values=variables,
        operation_name=call.operation_name or None,
        field_resolver=resolve_field,
        type_resolver=resolve_type,
    )
    reply: dict[str, object] = {"data": result.data}
    if result.errors:
        reply["errors"] = [_report(session, error) for error in result.errors]
    return Response.json(reply)

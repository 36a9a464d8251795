"""Holds the fake GitHub, and paretobot's requests to it, to GitHub's own OpenAPI description."""

import json
import re
from functools import cache

from jsonschema import Draft4Validator

from support.outside import tool_file

_ABSENT = object()
_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


def _json_schema(node):
    """OpenAPI 3.0 spells `or null` in its own way."""
    if node.pop("nullable", None) is True:
        return {"anyOf": [{"type": "null"}, node], "inner": node}
    return node


@cache
def _description():
    path = tool_file("node_modules/@octokit/openapi/generated/api.github.com.json")
    return json.loads(path.read_text(), object_hook=_json_schema)


def _resolve(node):
    while "$ref" in node or "inner" in node:
        if "inner" in node:
            node = node["inner"]
        else:
            _, _, section, name = node["$ref"].split("/")
            node = _description()["components"][section][name]
    return node


def _has_fields(known, value):
    """Alternatives that have the same fields differ in their `type`."""
    types = known.get("type", {}).get("enum")
    is_other_type = types and isinstance(value, dict) and value.get("type", types[0]) not in types
    return set(value) <= set(known) and not is_other_type


def _fitting(options, value):
    """The first alternative that has all of the value's fields, or else the first of all."""
    for option in options:
        if isinstance(value, list):
            if _resolve(option).get("type") == "array":
                return option
        elif value is _ABSENT or _has_fields(_resolve(option).get("properties", {}), value or ()):
            return option
    return options[0]


def _fill(schema, value=_ABSENT):
    """Add blanks for the required fields that a test does not care about, and refuse fields that GitHub lacks."""
    schema = _resolve(schema)
    if options := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        return _fill(_fitting(options, value), value)
    if value is _ABSENT:
        if "enum" in schema:
            return schema["enum"][0]
        if schema.get("type") in _BLANKS:
            return _BLANKS[schema["type"]]
        value = {}
    if isinstance(value, list):
        return [_fill(schema["items"], item) for item in value]
    if isinstance(value, dict) and "properties" in schema:
        known = schema["properties"]
        assert set(value) <= set(known), f"GitHub has no {set(value) - set(known)} in {schema.get('title')}"
        return {key: _fill(known[key], value.get(key, _ABSENT)) for key in {*value, *schema.get("required", ())}}
    return value


def _validate(schema, value):
    Draft4Validator({"allOf": [schema], "components": _description()["components"]}).validate(value)


@cache
def _routes():
    def pattern(template):
        return re.compile(re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{(path|basehead)\}", ".+", template)))

    templates = sorted(_description()["paths"].items(), key=lambda item: item[0].count("{"))
    return [(pattern(template), operations) for template, operations in templates]


def _operation(verb, path):
    for pattern, operations in _routes():
        if pattern.fullmatch(path) and verb.lower() in operations:
            return operations[verb.lower()]
    raise AssertionError(f"GitHub has no {verb} {path}")


def check_reply(verb, path, status, reply):
    """Unlike `check_exchange`, this fills in nothing, so each required field must be there."""
    response = _resolve(_operation(verb, path)["responses"][str(status)])
    if status != 204:
        _validate(response["content"]["application/json"]["schema"], reply)


@cache
def check_exchange(verb, path, query, request, status, reply):
    """`request` and `reply` are JSON text or empty."""
    operation = _operation(verb, path)
    parameters = {one["name"]: _resolve(one["schema"]) for one in map(_resolve, operation.get("parameters", ()))}
    for name, value in query:
        assert name in parameters, f"GitHub has no parameter {name} for {verb} {path}"
        _validate(parameters[name], int(value) if parameters[name]["type"] == "integer" else value)
    if request:
        schema = _resolve(operation["requestBody"]["content"]["application/json"]["schema"])
        assert any(
            set(json.loads(request)) <= set(form.get("properties", ())) for form in schema.get("oneOf", [schema])
        )
        _validate(schema, json.loads(request))
    if status < 400:
        response = _resolve(operation["responses"][str(status)])
        if reply:
            schema = response["content"]["application/json"]["schema"]
            _validate(schema, _fill(schema, json.loads(reply)))


def described_routes():
    """Return each of GitHub's routes as its method and its template."""
    return [(verb.upper(), path) for path, operations in _description()["paths"].items() for verb in operations]

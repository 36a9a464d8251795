"""Finds and rewrites the `${{ }}` expressions of a workflow, so that act computes what GitHub would."""

import re
from collections.abc import Callable, Mapping
from typing import Final

_STRING: Final = r"'(?:[^']|'')*+'"
EXPRESSION: Final = re.compile(rf"\$\{{\{{((?:{_STRING}|[^'])*?)\}}\}}")
_PROPERTY: Final = r"(?:\.[\w-]+|\[\s*'[\w-]+'\s*\])"
_TOKEN: Final = re.compile(rf"{_STRING}|(?P<case>(?i:case)\s*\()|(?P<path>(?<![\w.-])[\w-]+{_PROPERTY}+)|[\w-]+|(?s:.)")
_JOB_OUTPUT: Final = re.compile(r"(needs|jobs)\.[\w-]+\.outputs\.[\w-]+")
# act leaves the outputs of a skipped job as they were written. With this before each, they can be told apart.
UNEVALUATED: Final = "${{ '' && 'unevaluated' }}"


def quote(text: str) -> str:
    """Return the text as a string literal of an expression."""
    return "'" + text.replace("'", "''") + "'"


def as_expression(text: str) -> str:
    """Return one expression, without braces, whose value is the text with its expressions filled in."""
    parts = EXPRESSION.split(text)
    template = "".join(f"{{{index}}}" for index in range(len(parts)))
    values = (part if index % 2 else quote(part) for index, part in enumerate(parts))
    return f"format('{template}', {', '.join(values)})"


def choose(*arguments: str) -> str:
    """Spell GitHub's `case(test, value, ..., default)`, which act lacks. As JSON, even a false value counts as true."""
    branches = [f"({test}) && toJSON({value})" for test, value in zip(arguments[::2], arguments[1::2], strict=False)]
    return f"fromJSON({' || '.join([*branches, f'toJSON({arguments[-1]})'])})"


def _read_path(path: str, replacements: Mapping[str, str]) -> str:
    name = ".".join(re.findall(r"[\w-]+", path)).lower()
    if _JOB_OUTPUT.fullmatch(name):
        return f"(!startsWith({path}, {quote(UNEVALUATED)}) && {path} || '')"
    return replacements.get(name, path)


def _rewrite_code(code: str, replacements: Mapping[str, str]) -> str:
    # Each open bracket has its opening text, and then the arguments that were read so far.
    brackets = [["", ""]]
    for token in _TOKEN.finditer(code):
        if token["case"] or token[0] == "(":
            brackets.append([token[0], ""])
        elif token[0] == "," and len(brackets) > 1:
            brackets[-1].append("")
        elif token[0] == ")" and len(brackets) > 1:
            opening, *arguments = brackets.pop()
            brackets[-1][-1] += f"({','.join(arguments)})" if opening == "(" else choose(*arguments)
        else:
            brackets[-1][-1] += _read_path(token[0], replacements) if token["path"] else token[0]
    return brackets[0][-1] if len(brackets) == 1 else code  # act reports a bracket that is never closed.


def replace_expressions(text: str, replace: Callable[[str], str]) -> str:
    """Put `replace(code)` in the place of each expression and its braces."""
    return EXPRESSION.sub(lambda found: replace(found[1]), text)


def rewrite(text: str, replacements: Mapping[str, str], *, is_condition: bool = False) -> str:
    """Return the text with expressions that act can compute.

    `replacements` gives an expression for each path, such as `github.actor_id`, that act gets wrong. A condition is an
    expression even without braces.
    """
    if is_condition and "${{" not in text:
        text = f"${{{{ {text.strip()} }}}}"
    return replace_expressions(text, lambda code: f"${{{{{_rewrite_code(code, replacements)}}}}}")

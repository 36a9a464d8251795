"""Reads labels that were written as one text: plain names, or a list as JSON, Python, NumPy, pandas or R prints it."""

import ast
import json
import re
from typing import Final

from bot.masking import quote_start

QUOTED: Final = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_NAME: Final = rf"(?:{QUOTED}|(?:np|numpy)\.str_\({QUOTED}\))"
_NAMES: Final = rf"(?:{_NAME}[\s,]*+)*+"  # NumPy leaves out the commas.
_QUOTED_NAMES: Final = re.compile(rf"[\[({{]\s*+{_NAMES}[\])}}]|{_NAMES}")
_CONSTRUCTOR: Final = re.compile(
    r"(?:set|frozenset|list|tuple|dict_keys|array|Index|c|character)\(0?(.*?)(?:,\s{0,80}dtype=[^,()]*+)?\)", re.DOTALL
)
# A plain name such as "[Type] Bug" or "fix(api)" has brackets too, but neither lies within them nor quotes in them.
_MEANT_AS_VALUE: Final = re.compile(
    r"""[\w.]*+[\[({]\s*+['"\[{].* | \[[^\]]*+\] | \{.*\} | \([^),]*+,[^)]*+\) | <.*> | [\w.]++\((?:\w++=.*)?\)
    | .*\bdtype[:=].*""",
    re.DOTALL | re.VERBOSE,
)


def _literal(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        return ast.literal_eval(text)


def name_of(label: object) -> object:
    """GitHub's API gives a label as an object with a `name`."""
    return label.get("name") if isinstance(label, dict) else label


def is_written_as_list(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_CONSTRUCTOR, _QUOTED_NAMES, _MEANT_AS_VALUE))


def parse_labels(text: str) -> list[str]:
    """Raise ValueError for a value that is no list of names, as its pieces must not become labels."""
    if not is_written_as_list(text):
        return [name.strip() for name in re.split(r"[,;\n]", text) if name.strip()]
    call = _CONSTRUCTOR.fullmatch(text)
    source = call[1] if call else text
    try:
        if _QUOTED_NAMES.fullmatch(source):
            value: object = [_literal(name) for name in re.findall(QUOTED, source)]
        else:
            value = _literal(source)
        names = [name_of(label) for label in (value if isinstance(value, list) else [value])]
        texts = [name.encode().decode() for name in names if isinstance(name, str)]  # This refuses a lone surrogate.
        if len(texts) == len(names):
            return texts
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(f'`labels`: cannot read {quote_start(text)}; write bug, docs or ["bug", "docs"]')

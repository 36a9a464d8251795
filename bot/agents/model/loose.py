"""Finds the answers in a model's loose text, among its thinking, its prose and its fences.

`json-repair` repairs each one. It cannot be given the whole text, as it completes an object that was cut off, and keeps
only the last of two equal keys.
"""

import json
import re
from typing import Final

import json_repair

from bot.formats.label_text import QUOTED

_THINKING: Final = r"(?:\w{1,20}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
# Each model family has its own marks. The last forms are channels, which a server may pass on unparsed.
_START_OF_THINKING: Final = rf"""
    <{_THINKING}(?:\s[^<>]{{0,200}})?> | (?-i:\[(?:THINK|THINKING|THOUGHT)\]) | ◁think▷
    | <\|(?:begin_of|start)_{_THINKING}\|> | <\|channel\|?>(?:analysis|thought)
"""
_END_OF_THINKING: Final = re.compile(
    rf"""
    </{_THINKING}\s*> | \[/{_THINKING}\] | ◁/think▷
    | <\|end(?:_of)?_{_THINKING}\|> | <\|channel\|>final | assistantfinal | <channel\|>
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LANDMARK: Final = re.compile(
    rf"""
    (?P<thinking>{_START_OF_THINKING})
    | (?P<end_of_thinking>{_END_OF_THINKING.pattern})
    | \{{ (?=\s*+ (?: // | /\* | ["']?[\w -]{{1,60}}+["']?\s*+: ))  # A brace that no key follows is prose.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN: Final = re.compile(
    r"""
    (?P<action_key> (?:"action"|'action'|\baction) (?=\s*+:) )
    | (?P<labels_key> (?:"labels"|'labels'|\blabels) \s*+: )
    | " (?:[^"\\]|\\.)*+ "?
    | (?<!\w)' (?:[^'\\]|\\.|'(?=\w))*+ '?  # An apostrophe within a word neither opens nor closes a string.
    | (?P<comment> (?<!:)//[^\n]*+ | /\*.*?(?:\*/|\Z) )
    | (?P<percentage> (?<![\w.])[\d.]++[ ]?% )
    | [{}]
    """,
    re.VERBOSE | re.DOTALL,
)
# A list, which may lack its closing bracket, or else a value without quotes up to the next key.
_LABELS_VALUE: Final = re.compile(
    rf"""\[ (?:{QUOTED}|\[[^\[\]]*+\]|[^\[\]])*+ \]? | (?!["'{{]) .*? (?=,\s*+["']?\w++["']?\s*+:|[\n}}])""", re.VERBOSE
)
_NUMBERED_ACTION: Final = "action_number_"
# Repair takes more than linear time on junk, so these bound it.
_MOST_ANSWERS: Final = 20
_LONGEST_REPAIR: Final = 8000


class _Object:
    """The object that opens at `start`, without comments, and with its `action` keys numbered to keep them apart.

    `end` is None if the object never closes.
    """

    def __init__(self, text: str, start: int) -> None:
        self.end: int | None = None
        self.action_keys: list[str] = []
        self._pieces: list[str] = []
        self._labels_start: int | None = None
        depth, position = 0, start
        for token in _TOKEN.finditer(text, start):
            piece = token[0]
            if token["comment"]:
                piece = " "
            elif token["percentage"]:  # Repair would drop the sign, and so turn 1% into 1.
                is_whole_value = text[position : token.start()].strip() == ":"
                piece = f'"{piece}"' if is_whole_value else piece
            elif token["action_key"] and depth == 1:
                self.action_keys.append(f"{_NUMBERED_ACTION}{len(self.action_keys)}")
                piece = f'"{self.action_keys[-1]}"'
            elif token["labels_key"] and depth == 1:
                self._labels_start = len(self._pieces) + 2
            elif piece in ("{", "}"):
                depth += 1 if piece == "{" else -1
            self._pieces += (text[position : token.start()], piece)
            position = token.end()
            if depth == 0:
                self.end = position
                break

    def _labels_as_written(self) -> dict[str, str]:
        """Repair joins, splits and makes up the items of a list, so the labels bypass it."""
        rest = "".join(self._pieces[self._labels_start :]).lstrip() if self._labels_start else ""
        value = _LABELS_VALUE.match(rest)
        return {"labels": value[0]} if value else {}

    def answers(self) -> list[dict[str, object]]:
        """Return the object once for each `action` that it states."""
        source = "".join(self._pieces)
        try:
            fields: object = json.loads(source, strict=False)
        except ValueError:
            fields = json_repair.loads(source) if len(source) <= _LONGEST_REPAIR else None
            if isinstance(fields, dict):
                fields |= self._labels_as_written()
        if not isinstance(fields, dict) or any(key not in fields for key in self.action_keys):
            raise ValueError("its JSON is beyond repair")
        return [fields | {"action": fields[key]} for key in self.action_keys]


def _end_of_thinking(text: str, opening: re.Match[str]) -> int:
    """A plain tag is closed only by its own name, as thinking may hold other tags."""
    tag = re.match(r"<([\w:]+)", opening[0])
    mark = re.compile(rf"</{tag[1]}\s*>", re.IGNORECASE) if tag else _END_OF_THINKING
    closing = mark.search(text, opening.end())
    if closing is None:
        raise ValueError(f"it ends inside {opening[0]}; raise the model's token limit")
    return closing.end()


def _objects_after_thinking(text: str) -> list[_Object]:
    """A tag within an object's string is only text. A lone closing tag ends thinking that the chat template opened."""
    objects: list[_Object] = []
    position = 0
    while landmark := _LANDMARK.search(text, position):
        if landmark["thinking"]:
            position = _end_of_thinking(text, landmark)
        elif landmark["end_of_thinking"]:
            objects, position = [], landmark.end()
        else:
            found = _Object(text, landmark.start())
            if found.end is not None:
                objects.append(found)
                position = found.end
                continue
            closings = list(_END_OF_THINKING.finditer(text, landmark.end()))
            if not closings:
                raise ValueError("its JSON is cut off; raise the model's token limit")
            objects, position = [], closings[-1].end()
    return objects


def find_answers(text: str) -> list[dict[str, object]]:
    """Return each object that states an `action`. Raise ValueError if the text is unfinished or beyond repair."""
    objects = [found for found in _objects_after_thinking(text) if found.action_keys]
    if sum(len(found.action_keys) for found in objects) > _MOST_ANSWERS:
        raise ValueError(f"it holds over {_MOST_ANSWERS} answers; ask for one JSON object")
    return [answer for found in objects for answer in found.answers()]

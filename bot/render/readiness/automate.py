"""An `[automate]` table as lines to copy into `paretobot.toml`."""

from datetime import date

from bot.formats.config import Automation


def _string(text: str) -> str:
    """Write a TOML string that is safe to print. The Actions runner takes `##[` for a command."""
    escaped = (char if char.isprintable() and char not in '"\\' else f"\\U{ord(char):08X}" for char in text)
    return '"' + "".join(escaped).replace("##[", "#\\u0023[") + '"'


def _since(day: date | None) -> str:
    return f", since = {day}" if day else ""


def automate_lines(automation: Automation) -> str:
    """Numbers are written in full, so that the table takes exactly the answers that were proven."""
    lines = ["[automate]"]
    if close := automation.close:
        confidence = f"confidence = {close.confidence!r}, " if close.confidence else ""
        lines.append(f"close = {{ {confidence}precision = {close.precision!r}{_since(automation.close_since)} }}")
    if labels := automation.labels:
        only = ", ".join(map(_string, labels.only))
        lines.append(
            f"labels = {{ only = [{only}], precision = {labels.precision!r}{_since(automation.labels_since)} }}"
        )
    return "\n".join(lines)

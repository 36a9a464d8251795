"""How a folder of tries is recognised. It is apart from `tries`, because code for agents may not import results."""

from pathlib import Path
from typing import Final

TRIES_FOLDER: Final = "tries"
IGNORE_EVERYTHING: Final = b"# These are the tries of `paretobot eval`.\n*\n"


def is_tries_folder(path: Path) -> bool:
    """Tell paretobot's folder from a user's own folder of the same name."""
    if path.name != TRIES_FOLDER:
        return False
    ignore_file = path / ".gitignore"
    return ignore_file.is_file() and ignore_file.read_bytes() == IGNORE_EVERYTHING

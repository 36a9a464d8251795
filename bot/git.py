"""Asking git about a checkout."""

import os
import re
import subprocess
from pathlib import Path


def git(folder: Path, *arguments: str) -> str | None:
    """Run git in the folder and return its output, or None if it fails or is not installed."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout).removesuffix("\n")


def origin_name() -> str | None:
    """Return the OWNER/REPO that the working directory's remote `origin` points to."""
    url = git(Path(), "remote", "get-url", "origin") or ""
    match = re.fullmatch(r"(?:\w+://[^/]+/|[^/]+:)([\w-]+/[\w.-]+?)(?:\.git)?/?", url, re.ASCII)
    return match[1] if match else None

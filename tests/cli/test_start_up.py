"""Commands start quickly because each imports only what it needs."""

import subprocess
import sys

HEAVY = {"aiohttp", "github", "graphql", "numpy", "psutil"}


def test_commands_that_compare_nothing_import_no_heavy_library():
    modules = ", ".join(f"bot.cli.{name}" for name in ("explain", "init", "readiness", "run", "score", "validate"))
    printed = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert HEAVY.isdisjoint(printed.split())

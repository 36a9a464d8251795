"""Builds the tests' own JavaScript actions, in tests/replay/agents/actions, as published actions are built."""

import shutil
import subprocess

from support.outside import ROOT, SEARCH_PATH, tool_file

# Bundled CommonJS packages call `require`, which an ES module does not have.
_BANNER = "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);"


def build_action(name, folder):
    """Bundle the action with GitHub's toolkit from npm into `folder`/`name`, and return that path."""
    tool_file("node_modules/@actions/github")
    source, built = ROOT / "tests/replay/agents/actions" / name, folder / name
    options = ["--bundle", "--minify", "--platform=node", "--format=esm", f"--banner:js={_BANNER}", "--log-level=error"]
    command = [tool_file("node_modules/.bin/esbuild"), source / "index.mjs", f"--outfile={built}/index.mjs", *options]
    subprocess.run(command, env={"PATH": SEARCH_PATH, "NODE_PATH": str(tool_file("node_modules"))}, check=True)
    shutil.copy(source / "action.yml", built)
    return built

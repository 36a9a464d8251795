"""Reads and alters the artifacts that a step stored on the fake GitHub."""

import json
from io import BytesIO
from zipfile import ZipFile

from bot.storage.bundle import pack

BASELINE = "paretobot-baseline-agent"


def artifact_of(fake, step):
    return next(one for one in fake.artifacts.values() if one["workflow_run"]["id"] == step.run["id"])


def files_of(fake, step):
    with ZipFile(BytesIO(fake.blobs[artifact_of(fake, step)["id"]])) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tamper(fake, step, name, change):
    """Store the step's artifact again, after `change` has edited the JSON file called `name` in place."""
    files, old = files_of(fake, step), artifact_of(fake, step)
    content = json.loads(files[name])
    change(content)
    del fake.artifacts[old["id"]]
    fake.add_artifact(step.run, old["name"], pack(files | {name: json.dumps(content).encode()}))

"""Reads and alters the artifacts that a step stored on the fake GitHub."""

import json
from io import BytesIO
from zipfile import ZipFile

from bot.storage.bundle import pack
from support.github import stamp

BASELINE = "paretobot-baseline-agent"


def artifact_of(fake, step):
    own = (one for one in fake.artifacts.values() if one["workflow_run"]["id"] == step.run["id"])
    return next(one for one in own if not one["name"].startswith("paretobot-answers-"))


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


def rerun_with_a_lower_id(runner, step, answers):
    """Run the step's next attempt. The first attempt's artifact is then older, but has the higher id."""
    fake = runner.fake
    first = artifact_of(fake, step)
    second = runner.rerun(step, answers)
    higher_id = next(fake.ids)
    fake.artifacts[higher_id] = fake.artifacts.pop(first["id"]) | {"id": higher_id, "created_at": stamp(minutes=-1)}
    fake.blobs[higher_id] = fake.blobs.pop(first["id"])
    return second

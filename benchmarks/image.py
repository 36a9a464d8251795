"""Times the image's build and its first run, against release 0.2.0's. Needs root and what `.ci/tools` installs."""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from common import ROOT, header, row
from support.github import FakeGitHub
from support.image import Image
from support.serving import served
from support.workflows import BAD, GOOD, Runner

LAST_RELEASE = "ec4b864"


def export_last_release(folder):
    folder.mkdir()
    archive = subprocess.run(["git", "archive", LAST_RELEASE], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def timed(work, *arguments):
    start = time.perf_counter()
    returned = work(*arguments)
    return time.perf_counter() - start, returned


def build_and_run(image, source, folder):
    """The seconds of a build, and of a pull request's run in a new container of it."""
    build_seconds, _ = timed(image.build_only, source)
    with served(FakeGitHub()) as github:
        runner = Runner(github, folder, image.launcher(folder))
        image.create_container()
        pushed = runner.push(GOOD)
        assert pushed.code == 0, pushed.log
        image.create_container()  # The first container now holds the bytecode that the push wrote.
        run_seconds, checked = timed(runner.pull_request, 7, BAD)
        assert checked.outputs.get("verdict") == "regressed", checked.log
    image.remove()
    shutil.rmtree(folder)
    return build_seconds, run_seconds


def build_nothing(image, folder):
    """The seconds that buildah takes for a Dockerfile that does no work. They are part of every build."""
    folder.mkdir(exist_ok=True)
    (folder / "Dockerfile").write_text("ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nRUN touch /empty\n")
    seconds, _ = timed(image.build_only, folder)
    image.remove()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        image = Image(folder / "store")
        sources = {"0.2.0": export_last_release(folder / "old"), "this version": ROOT}
        taken = {name: [] for name in sources}
        overheads = []
        for _ in range(rounds):
            overheads.append(build_nothing(image, folder / "empty"))
            for name, source in sources.items():
                taken[name].append(build_and_run(image, source, folder / "runner"))
    fastest = {name: min(times, key=sum) for name, times in taken.items()}
    old_build, old_run = fastest["0.2.0"]
    header("Image", "Build, s", "First run, s", "Sum, s", "Build against 0.2.0", "Sum against 0.2.0")
    for name, (build, run) in fastest.items():
        figures = build, run, build + run, build / old_build, (build + run) / (old_build + old_run)
        row(name, *(f"{figure:.2f}" for figure in figures))
    row("an empty Dockerfile", f"{min(overheads):.2f}", "", "", f"{min(overheads) / old_build:.2f}", "")


if __name__ == "__main__":
    main()

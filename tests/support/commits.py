"""Small git repositories, made commit by commit."""

import os
import subprocess

from support.builders import at


class Commits:
    """A bare repository whose `main` has one commit, `root`. Every other commit has a ref of its own."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--bare", "--quiet")
        self.root = self.add(None, at(-10), {"README": "Widgets\n"})

    def git(self, *arguments, **options):
        env = {"PATH": os.environ["PATH"], "GIT_DIR": str(self.folder)}
        done = subprocess.run(["git", *arguments], env=env, capture_output=True, text=True, check=True, **options)
        return done.stdout.strip()

    def add(self, parent, when, files, message="Change it", merging=None):
        """`files` maps a path to its text, or to None to delete it."""
        lines = ["commit refs/new", f"committer Ann <ann@example.com> {int(when.timestamp())} +0000"]
        lines += [f"data {len(message)}", message]
        lines += [f"{word} {sha}" for word, sha in (("from", parent), ("merge", merging)) if sha]
        for path, text in files.items():
            lines += [f"D {path}"] if text is None else [f"M 644 inline {path}", f"data {len(text)}", text]
        self.git("fast-import", "--force", "--quiet", input="\n".join(lines) + "\n")
        sha = (self.folder / "refs/new").read_text().strip()
        (self.folder / "refs/heads" / sha[:12]).write_text(sha)
        return sha

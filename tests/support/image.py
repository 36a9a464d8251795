"""Builds the real Dockerfile with buildah on a stand-in base, and starts it as the runner would."""

import os
import subprocess

from support.outside import ROOT, missing, program, tool_file


class Image:
    def __init__(self, store):
        if os.geteuid():
            missing("root, for buildah")
        self._buildah = [
            program("buildah"),
            "--storage-driver",
            "vfs",
            "--root",
            store / "root",
            "--runroot",
            store / "run",
        ]
        base = self.buildah("from", "scratch")
        self.buildah("add", base, tool_file("base.tar"), "/")
        self.buildah("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", base)
        if certificates := os.environ.get("PIP_CERT"):
            self.buildah("copy", base, certificates, "/etc/pip-certificates.pem")
            for variable in ("PIP_CERT", "SSL_CERT_FILE"):  # uv reads the second.
                self.buildah("config", "--env", f"{variable}=/etc/pip-certificates.pem", base)
        self.buildah("commit", "--rm", base, "base")

    def buildah(self, *arguments):
        done = subprocess.run([*self._buildah, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def build_only(self, source, *options):
        options = "--isolation", "chroot", "--pull-never", "--layers=false", "--build-arg", "BASE_IMAGE=base", *options
        self.buildah("build", *options, "-t", "paretobot", source)

    def create_container(self):
        self.container = self.buildah("from", "--pull-never", "paretobot")
        self.entry_point = self._configured("Entrypoint")
        self.command = self._configured("Cmd")

    def build(self, *options):
        self.build_only(ROOT, *options)
        self.create_container()
        return self

    def remove(self):
        """Delete the built image and its containers, and keep the base."""
        self.buildah("rm", "--all")
        self.buildah("rmi", "paretobot")

    def _configured(self, key):
        """A list in the image's configuration, which buildah prints as `[a b]`."""
        template = "{{.OCIv1.Config." + key + "}}"
        return self.buildah("inspect", "--type", "image", "-f", template, "paretobot").strip("[]").split()

    def run(self, *command, env=None, mount=None):
        options = [f"--env={name}={value}" for name, value in (env or {}).items()]
        if mount:
            options += [f"--volume={mount}:{mount}", f"--workingdir={env['GITHUB_WORKSPACE']}"]
        arguments = [*self._buildah, "run", "--isolation", "chroot", *options, self.container, "--", *command]
        done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        return done.returncode, done.stdout

    def launcher(self, folder):
        return lambda env: self.run(*self.entry_point, *self.command, env=env, mount=folder)

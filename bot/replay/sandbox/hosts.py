"""Which hosts an agent may reach, and which of them are GitHub."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Final, Literal

from yarl import URL

from bot.errors import InputError

# An open host takes any request, a registry only downloads, and an installer's host only the installer's downloads.
Access = Literal["github", "open", "registry", "installer"]

_MODELS: Final = (
    *("api.openai.com", "*.openai.azure.com", "*.services.ai.azure.com", "*.cognitiveservices.azure.com"),
    *("api.anthropic.com", "generativelanguage.googleapis.com", "aiplatform.googleapis.com", "oauth2.googleapis.com"),
    *("*-aiplatform.googleapis.com", "bedrock-runtime.*.amazonaws.com", "openrouter.ai", "api.mistral.ai", "api.x.ai"),
    *("api.groq.com", "api.deepseek.com", "api.together.xyz", "api.fireworks.ai", "api.cohere.com", "api.cerebras.ai"),
    *("router.huggingface.co", "openaipublic.blob.core.windows.net"),
)
_OLLAMA: Final = ("localhost", 11434)
_REGISTRIES: Final = (
    *("pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "registry.yarnpkg.com", "nodejs.org", "jsr.io"),
    *("rubygems.org", "index.rubygems.org", "index.crates.io", "static.crates.io", "proxy.golang.org"),
    *("sum.golang.org", "repo.maven.apache.org", "repo1.maven.org", "api.nuget.org", "conda.anaconda.org"),
)
# apt checks signatures itself, and so also uses plain HTTP.
_APT_ARCHIVES: Final = (
    *("deb.debian.org", "security.debian.org"),
    *("archive.ubuntu.com", "security.ubuntu.com", "ports.ubuntu.com"),
)
# The setup actions for Go, Java, .NET and Rust download from these.
_TOOLCHAINS: Final = (
    "go.dev",
    "dl.google.com",
    "api.adoptium.net",
    "builds.dotnet.microsoft.com",
    "static.rust-lang.org",
)
# How the paths begin from which the models' command-line tools, and the runtimes that they need, are installed. The
# rest of such a host stays closed, since it may hold pages or archives that tell what became of a PR.
_INSTALLERS: Final = {
    "claude.ai": ("/install.sh",),
    "downloads.claude.ai": ("/",),
    "storage.googleapis.com": ("/claude-code-dist-86c565f3-f756-42ad-8dfa-d59b1c096819/",),
    "chatgpt.com": ("/codex/install.sh",),
    "releases.openai.com": ("/codex/",),
    "opencode.ai": ("/install",),
    "cursor.com": ("/install",),
    "downloads.cursor.com": ("/",),
    "bun.sh": ("/install", "/download/"),
    "bun.com": ("/install", "/download/"),
    "astral.sh": ("/uv/",),
    "releases.astral.sh": ("/",),
}
_MODEL_VARIABLE: Final = re.compile(
    r"(?!.*(HOOK|MCP))(.*[_-])?(OPENAI|ANTHROPIC|CLAUDE|GEMINI|VERTEX|BEDROCK|AZURE_API|OLLAMA|OPENROUTER|MISTRAL|GROQ"
    r"|DEEPSEEK|LITELLM|VLLM|LLM|MODEL|INFERENCE|AI)[_-](.*[_-])?(URL|BASE|ENDPOINT|HOST)",
    re.IGNORECASE,
)
_REGISTRY_VARIABLE: Final = re.compile(r"(PIP|UV)_.*INDEX(_URL)?|.*NPM_(CONFIG_)?REGISTRY|GOPROXY", re.IGNORECASE)
_GITHUB_VARIABLE: Final = re.compile("GH_HOST|GITHUB_(SERVER|API)_URL")
_WEB_PORTS: Final = (80, 443)
LOOPBACK: Final = ("localhost", "127.0.0.1", "0.0.0.0", "::1")


def host_of(url: URL) -> str:
    """Spell a URL's host in one way."""
    host = (url.raw_host or "").lower().rstrip(".")
    return "localhost" if host in LOOPBACK else host


def is_installer(url: URL) -> bool:
    return url.path.startswith(_INSTALLERS.get(host_of(url), ()))


def is_public_registry(url: URL) -> bool:
    """A registry that the user names may be private, with a credential in any header or in its URL."""
    return host_of(url) in (*_REGISTRIES, *_APT_ARCHIVES, *_TOOLCHAINS)


def _endpoints(address: str) -> set[tuple[str, int]]:
    """Read a URL or `HOST[:PORT]`. What is neither names nothing."""
    try:
        url = URL(address if "://" in address else f"//{address}")
        ports = [url.port] if url.port else _WEB_PORTS
    except ValueError:
        return set()
    return {(host_of(url), port) for port in ports if re.fullmatch(r"(\*\.)?[\w.:-]+", host_of(url))}


def _named_by(pattern: re.Pattern[str], variables: Mapping[str, str]) -> set[tuple[str, int]]:
    values = " ".join(value for name, value in variables.items() if pattern.fullmatch(name))
    return {endpoint for address in values.replace(",", " ").split() for endpoint in _endpoints(address)}


class Hosts:
    def __init__(self, variables: Mapping[str, str], allowed: Iterable[str]) -> None:
        servers = {host.removeprefix("api.") for host, _ in _named_by(_GITHUB_VARIABLE, variables)}
        self._github = {"github.com", "githubusercontent.com", *servers} - {"localhost"}
        self._local_github = {one for one in _named_by(_GITHUB_VARIABLE, variables) if one[0] == "localhost"}
        self._open = {_OLLAMA, *((host, 443) for host in _MODELS), *_named_by(_MODEL_VARIABLE, variables)}
        self._registries = {*((host, 443) for host in _REGISTRIES), *_named_by(_REGISTRY_VARIABLE, variables)}
        self._registries |= {(host, port) for host in _APT_ARCHIVES for port in _WEB_PORTS}
        self._registries |= {(host, 443) for host in _TOOLCHAINS}
        for address in allowed:
            endpoints = _endpoints(address)
            if not endpoints:
                raise InputError(f"Cannot read --allow-host {address!r}. Write HOST, HOST:PORT or *.DOMAIN.")
            if any(self.access(*endpoint) == "github" for endpoint in endpoints):
                raise InputError(f"{address} is GitHub, which is always replayed. Leave out that --allow-host.")
            self._open |= endpoints

    @property
    def ports(self) -> set[int]:
        return {*_WEB_PORTS, *(port for _, port in self._open | self._registries)}

    def access(self, host: str, port: int) -> Access | None:
        if (host, port) in self._local_github or any(f".{host}".endswith(f".{domain}") for domain in self._github):
            return "github"
        if any(port == its_port and fnmatchcase(host, pattern) for pattern, its_port in self._open):
            return "open"
        if (host, port) in self._registries:
            return "registry"
        return "installer" if host in _INSTALLERS and port == 443 else None

    def knows(self, host: str) -> bool:
        return any(self.access(host, port) for port in self.ports)

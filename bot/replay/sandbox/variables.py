"""An agent's environment: made-up credentials in place of GitHub's, and what makes clients trust the proxy."""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Final

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.agents.kinds.logins import drop_login_variables

TOKEN: Final = "ghs_" + "MadeUpByParetobot".ljust(36, "0")
_KEY_NAME: Final = re.compile(r"(.*[_-])?(APP|BOT|GITHUB|GH)[_-](.*[_-])?(PRIVATE[_-]KEY|PEM).*|PRIVATE_KEY", re.I)
_APP_ID_NAME: Final = re.compile(r"(.*[_-])?(APP|APPLICATION|BOT)[_-](CLIENT[_-])?ID", re.IGNORECASE)
# GitHub issues an App's key in this form.
_KEY_HEADER: Final = "-----BEGIN RSA PRIVATE KEY-----"
# These lead to the host's services, its folders, or the real workflow run.
_OF_THE_HOST: Final = re.compile(
    r"(GIT|SSH|XDG|DBUS|DOCKER|VSCODE|ACTIONS)_.*|(HTTPS?|ALL|NO)_PROXY|GH_(HOST|CONFIG_DIR)|(OLD)?PWD|SSL_CERT_DIR"
    r"|NPM_CONFIG_(HTTPS_|NO)?PROXY|PIP_PROXY|GITHUB_(ENV|PATH|STATE)",
    re.IGNORECASE,
)
_CERTIFICATE_NAMES: Final = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT"),
    *("AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "NIX_SSL_CERT_FILE", "DENO_CERT", "CARGO_HTTP_CAINFO"),
)


@cache
def _made_up_key() -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


def replace_credential(name: str, value: str) -> str:
    if _KEY_HEADER in value or (_KEY_NAME.fullmatch(name) and "PRIVATE KEY" in value):
        return _made_up_key()
    if value.startswith(b64encode(_KEY_HEADER[:30].encode()).decode()) or (value and _KEY_NAME.fullmatch(name)):
        return b64encode(_made_up_key().encode()).decode()
    return value if not value or drop_login_variables({name: value}, set()) else TOKEN


def made_up_app_id(name: str) -> str | None:
    """Return a value for a name that is that of an App's id. Replay gives a token to any App."""
    return "7391846" if _APP_ID_NAME.fullmatch(name) else None  # Long, because act masks a secret wherever it occurs.


def made_up_credential(name: str) -> str | None:
    """Return a value for a name that can only be that of a GitHub token, or of an App's key or id."""
    if _KEY_NAME.fullmatch(name):
        return _made_up_key()
    return made_up_app_id(name) if drop_login_variables({name: ""}, set()) else TOKEN


def without_credentials(variables: Mapping[str, str]) -> dict[str, str]:
    """Replace each GitHub token and App key, under any name, with one of the same form that is worth nothing."""
    kept = {
        name: replace_credential(name, value) for name, value in variables.items() if not _OF_THE_HOST.fullmatch(name)
    }
    return kept | {
        "GITHUB_TOKEN": TOKEN,
        "GH_TOKEN": TOKEN,
        "GITHUB_SERVER_URL": "https://github.com",
        "GITHUB_API_URL": "https://api.github.com",
        "GITHUB_GRAPHQL_URL": "https://api.github.com/graphql",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TELEMETRY": "false",
        "GIT_TERMINAL_PROMPT": "0",
        "npm_config_audit": "false",
    }


def certificate_variables(certificate: Path) -> dict[str, str]:
    return dict.fromkeys(_CERTIFICATE_NAMES, str(certificate))


def proxy_variables(port: int, certificate: Path) -> dict[str, str]:
    """Only a run without the sandbox needs these. In the sandbox, every name and address leads to the proxy."""
    address = f"http://127.0.0.1:{port}"
    proxies = {"http_proxy": address, "https_proxy": address, "no_proxy": "localhost,127.0.0.1,::1"}
    capitals = {name.upper(): value for name, value in proxies.items()}
    return proxies | capitals | certificate_variables(certificate)

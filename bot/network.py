"""The one rule for reaching a URL: which proxy to use, which certificates to trust, and how to word a failure.

A client that follows it turns off its library's own reading of the environment, so `.netrc` is never read.
"""

import os
import ssl
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit
from urllib.request import getproxies

import certifi

from bot.errors import InputError

_CERTIFICATE_VARIABLES: Final = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def _is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _proxy_variable(url: str) -> str:
    scheme = urlsplit(url).scheme
    return f"{scheme.upper()}_PROXY" if scheme in getproxies() else "ALL_PROXY"


def proxy_for(url: str) -> str | None:
    """Return the URL of the proxy to use, with its scheme and any login, or None to connect directly."""
    target, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(target.scheme, proxies.get("all", "")).strip()
    if not proxy or _is_this_machine(target.hostname or ""):
        return None
    from requests.utils import should_bypass_proxies  # Slow to import, and most runs have no proxy.

    if should_bypass_proxies(url, no_proxy=None):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    try:
        parts = urlsplit(proxy)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.path:
            return proxy
    except ValueError:
        pass
    raise InputError(  # The value is left out, as it may hold a password.
        f"{_proxy_variable(url)} is not the address of an HTTP proxy. Write it like http://HOST:PORT, with any "
        f"password percent-encoded, or add {target.hostname} to NO_PROXY. SOCKS proxies are not supported."
    )


def name_proxy(url: str) -> str | None:
    """Name the URL's proxy for a message, without its login."""
    proxy = proxy_for(url)
    return proxy and f"the proxy {urlsplit(proxy).netloc.rpartition('@')[2]} ({_proxy_variable(url)})"


def _named_authorities() -> tuple[tuple[str, Path], ...]:
    paths = ((name, path) for name in _CERTIFICATE_VARIABLES for path in os.environ.get(name, "").split(os.pathsep))
    return tuple((name, Path(path)) for name, path in paths if path)


def _load(context: ssl.SSLContext, path: Path) -> bool:
    """Trust a PEM file or a folder of them, and say whether it could be read."""
    try:
        if path.is_dir():
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError:
        return False
    return True


@cache
def _trusting(paths: frozenset[Path]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    for path in paths:
        _load(context, path)  # A stale variable does no harm until a certificate fails, and is named then.
    return context


def _authorities() -> frozenset[Path]:
    return frozenset({Path(certifi.where()), *(path for _, path in _named_authorities())})


def tls_context() -> ssl.SSLContext:
    """Trust the system's authorities, certifi's, and those that the certificate variables name."""
    return _trusting(_authorities())


def git_variables(url: str, folder: Path) -> dict[str, str]:
    """Return the variables that give git the same proxy and authorities. It takes one file, written into `folder`.

    No variable stops git from reading `.netrc`, so the caller should send its own `Authorization` header.
    """
    system = ssl.get_default_verify_paths()
    paths = _authorities() | {Path(path) for path in (system.cafile, system.capath) if path}
    # In a folder, OpenSSL reads only the files that are named by a hash and a serial number.
    files = [file for path in paths for file in (path.glob("*.[0-9]") if path.is_dir() else [path])]
    bundle = folder.resolve() / "authorities.pem"
    bundle.write_bytes(b"\n".join(file.read_bytes() for file in sorted(files) if os.access(file, os.R_OK)))
    proxy = proxy_for(url) or ""
    proxies = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": "", "no_proxy": "" if proxy else "*"}
    return {**proxies, **{name.upper(): value for name, value in proxies.items()}, "GIT_SSL_CAINFO": str(bundle)}


def _system_error(error: BaseException | None) -> BaseException | None:
    """Find the system's error that the libraries wrapped. Unlike theirs, its text holds no URL, which may be secret."""
    while error and not (isinstance(error, OSError) and type(error).__module__ in ("builtins", "socket", "ssl")):
        error = error.__context__
    return error


def certificate_failure(url: str, error: BaseException) -> str | None:
    """Give the cause and the fix, if the error is a certificate that could not be verified."""
    cause = _system_error(error)
    if not isinstance(cause, ssl.SSLCertVerificationError):
        return None
    proxy = name_proxy(url)
    host = f"{urlsplit(url).hostname}, reached through {proxy}," if proxy else urlsplit(url).hostname
    said = f"The certificate of {host} is not trusted: {cause.verify_message.rstrip('.')}."
    for name, path in _named_authorities():
        if not _load(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), path):
            return f"{said} {name} names {path}, which is not a readable PEM file. Correct it."
    return f"{said} If your organization has its own certificate authority, set SSL_CERT_FILE to its PEM file."


def proxy_failure(url: str, cause: BaseException | str) -> str | None:
    """Give the cause and the fix, if the failed request went through a proxy."""
    proxy, host = name_proxy(url), urlsplit(url).hostname
    if proxy is None:
        return None
    if isinstance(cause, BaseException):
        cause = str(_system_error(cause) or "") or type(cause).__name__
    return (
        f"{host} was not reached through {proxy}: {cause}. "
        f"Check the proxy's address and login, or add {host} to NO_PROXY."
    )

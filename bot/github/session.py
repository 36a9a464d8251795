"""A `requests` session that takes its proxy and its certificates from `bot.network`."""

from http import HTTPStatus
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

from bot.network import certificate_failure, proxy_failure, proxy_for, tls_context


class NetworkError(requests.ConnectionError):
    """A failure of a proxy or a certificate. Its text gives the cause and the fix, and holds no secret."""


class _Adapter(HTTPAdapter):
    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, ({**pool, "ssl_context": tls_context()} if host["scheme"] == "https" else pool)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, proxy_ssl_context=tls_context(), **options)

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The context verifies. `requests` would load certifi into it again for each connection."""

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        url = request.url or ""
        proxy = proxy_for(url)
        options["proxies"] = {"all": proxy} if proxy else {}
        try:
            response = super().send(request, *arguments, **options)
        except requests.ConnectionError as error:
            if said := certificate_failure(url, error) or proxy_failure(url, error):
                raise NetworkError(said) from None
            raise
        if proxy and response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            response.close()
            raise NetworkError(proxy_failure(url, "it answered 407"))
        return response


def open_session(retry: Retry | int = 0) -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(max_retries=retry))
    return session

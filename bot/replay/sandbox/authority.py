"""A certificate authority for one run. Its key stays in memory, and only that run's agents trust it."""

import ssl
from pathlib import Path

import trustme


class Authority:
    def __init__(self, folder: Path) -> None:
        self._ca = trustme.CA(organization_name="paretobot replay")
        self._contexts: dict[str, ssl.SSLContext] = {}
        self.certificate = folder / "authority.pem"
        self.certificate.write_bytes(self._ca.cert_pem.bytes())

    def context_for(self, host: str) -> ssl.SSLContext:
        """Return a server's context for the host, which gives way to any other name that the client asks for."""
        if host not in self._contexts:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._ca.issue_cert(host).configure_cert(context)
            context.sni_callback = self._follow_name
            self._contexts[host] = context
        return self._contexts[host]

    def _follow_name(self, connection: ssl.SSLObject, name: str | None, _: ssl.SSLContext) -> None:
        if name:
            connection.context = self.context_for(name)

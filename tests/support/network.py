"""A server with a certificate of its own, and a proxy that leads every host to it. Both are on loopback."""

import ssl
from base64 import b64decode
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "service.example"


def self_signed(folder):
    """Return a server's context for HOST and localhost, and the file that a client has to trust."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=office")
    now, day = datetime.now(UTC), timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.DNSName(HOST), x509.DNSName("localhost")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    (folder / "office.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "office.pem", folder / "key")
    return context, folder / "office.pem"


class _Handler(BaseHTTPRequestHandler):
    def setup(self):
        if self.server.is_secure:
            self.request = self.server.context.wrap_socket(self.request, server_side=True)
        super().setup()

    def reply(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def note_proxy_login(self):
        if login := self.headers["Proxy-Authorization"]:
            self.server.proxy_logins.append(b64decode(login.split()[1]).decode())

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.note_proxy_login()
        self.server.authorizations.append(self.headers["Authorization"])
        self.reply(self.server.status, b'{"token": "issued", "expires_at": "2999-01-01T00:00:00Z"}')

    do_GET = do_POST = answer

    def do_CONNECT(self):
        """Answer inside the tunnel, as a proxy that inspects TLS does."""
        self.note_proxy_login()
        self.send_response(self.server.status)
        self.end_headers()
        if self.server.status == 200:
            with self.server.context.wrap_socket(self.request, server_side=True) as tunnel:
                _Handler(tunnel, self.client_address, self.server)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    status = 200

    def handle_error(self, request, client_address):
        """A client that does not trust the certificate hangs up."""


@contextmanager
def listening(context, *, is_secure=False):
    """Answers every request with its `status`. One that is not secure also serves as a proxy."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.context, server.is_secure = context, is_secure
        server.authorizations, server.proxy_logins = [], []
        server.address = f"localhost:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

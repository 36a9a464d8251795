"""Puts a fake behind `responses`, or on a loopback port for other processes."""

import re
import socket
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import responses


@contextmanager
def mounted(fake):
    """Any request to another host fails the test."""

    def answer(request):
        return fake.handle(request.method, request.url, request.headers, request.body)

    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        for verb in ("GET", "POST", "PATCH", "PUT", "DELETE"):
            mock.add_callback(verb, re.compile(re.escape(fake.origin) + "(:443)?/.*"), answer, content_type=None)
        yield fake


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-request."""


@contextmanager
def served(fake, port=0):
    """Serves the fake on a loopback port, by default a free one, and points its `origin` there."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, data = fake.handle(self.command, self.path, self.headers, body)
            self.send_response_only(status)
            for name, value in {"Date": self.date_time_string(), **headers, "Content-Length": len(data)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with _Server(("127.0.0.1", port), Handler) as server:
        fake.origin = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield fake
        finally:
            server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    """Returns the condition's first true value. An OSError, as from a server that is not up yet, counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.05)
    raise AssertionError("the condition never held")

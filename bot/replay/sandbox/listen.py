"""A script that runs once in a new network namespace, and hands the namespace and its sockets to its parent.

Its standard input is a unix socket, and its arguments are the TCP ports.
"""

import fcntl
import os
import socket
import struct
import sys

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1

if __name__ == "__main__":
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    fcntl.ioctl(resolver, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    resolver.bind(("127.0.0.1", 53))
    sockets = [resolver, *(socket.create_server(("", int(port))) for port in sys.argv[1:])]
    namespaces = [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")]
    socket.send_fds(socket.socket(fileno=0), [b"."], [*namespaces, *(one.fileno() for one in sockets)])

"""A script that runs once in a new network namespace, and hands the namespace and its sockets to its parent.

Its standard input is a unix socket, and its arguments are the TCP ports.
"""

import fcntl
import os
import socket
import struct
import sys

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def _route_every_address_here() -> None:
    """Do what `ip route add local default dev lo` does, so that a request to an IP address comes to the proxy too."""
    new_route, request_to_create = 24, 0x401
    local_table, static, host_scope, local_type, interface = 255, 4, 254, 2, 4
    route = struct.pack("B3x4B4x", socket.AF_INET, local_table, static, host_scope, local_type)
    route += struct.pack("HHI", 8, interface, socket.if_nametoindex("lo"))
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(struct.pack("IHH8x", 16 + len(route), new_route, request_to_create) + route)


if __name__ == "__main__":
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    fcntl.ioctl(resolver, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    _route_every_address_here()
    resolver.bind(("127.0.0.1", 53))
    sockets = [resolver, *(socket.create_server(("", int(port))) for port in sys.argv[1:])]
    namespaces = [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")]
    socket.send_fds(socket.socket(fileno=0), [b"."], [*namespaces, *(one.fileno() for one in sockets)])

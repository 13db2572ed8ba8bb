"""Telling whether a connection over loopback comes from our own user, by asking Linux's sock_diag(7)."""

import os
import socket
import struct
import sys
from contextlib import suppress

Address = tuple[str, int]

_SOCK_DIAG, _BY_FAMILY, _REQUEST = 4, 20, 1
_OPEN_STATES = (1, 10)  # Established and listening. A socket that is closing may be reported as root's.
_STATE_AT, _UID_AT = 17, 80


def can_tell(listener: socket.socket) -> bool:
    return is_ours(listener.getsockname(), ("0.0.0.0", 0))


def is_ours(source: Address, destination: Address) -> bool:
    """Whether our user owns the IPv4 TCP socket between these addresses."""
    if sys.platform == "linux":
        query = struct.pack("=BBxxi", socket.AF_INET, socket.IPPROTO_TCP, -1)
        hosts = (socket.inet_aton(source[0]), socket.inet_aton(destination[0]))
        query += struct.pack("!HH16s16sIq", source[1], destination[1], *hosts, 0, -1)
        with suppress(OSError), socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
            kernel.send(struct.pack("=IHHII", 16 + len(query), _BY_FAMILY, _REQUEST, 0, 0) + query)
            reply = kernel.recv(1024, socket.MSG_DONTWAIT)
            is_open = struct.unpack_from("=H", reply, 4) == (_BY_FAMILY,) and reply[_STATE_AT] in _OPEN_STATES
            return is_open and struct.unpack_from("=I", reply, _UID_AT) == (os.geteuid(),)
    return False

"""The connections of a local cluster."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from flowmend.tls import LocalSecurity


@contextmanager
def connected(security):
    """The scheduler's and a worker's end."""
    near, far = socket.socketpair()
    listening = security.get_listen_args("scheduler")["ssl_context"]
    calling = security.get_connection_args("worker")["ssl_context"]
    with ThreadPoolExecutor() as pool:
        call = pool.submit(calling.wrap_socket, far)
        with listening.wrap_socket(near, server_side=True) as scheduler, call.result() as worker:
            yield scheduler, worker


@pytest.mark.parametrize("use", [lambda end: end.send(b"task"), lambda end: end.recv(1)])
@pytest.mark.parametrize("side", [0, 1])
def test_a_broken_connection_leaves_the_others_sound(use, side):
    security = LocalSecurity.temporary()
    with connected(security) as broken, connected(security) as sound:
        broken[side].send(b"never read")
        broken[1 - side].close()
        with pytest.raises(ConnectionError):
            use(broken[side])
        sound[side].setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            sound[side].recv(1)

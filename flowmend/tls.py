"""The TLS of a local cluster, since whoever reaches a worker can run code in it.

When a connection breaks, Python leaves the error in OpenSSL's queue (cpython#148594). The next
sound connection of that thread then fails with it, and Dask loses a worker for good.
"""

import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import Security


def _leaving_no_error(operation: Callable[..., Any]) -> Callable[..., Any]:
    def operate(*arguments: Any, **options: Any) -> Any:
        try:
            return operation(*arguments, **options)
        except ConnectionError:
            with suppress(ssl.SSLError):  # Python empties the queue as it refuses this
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("no such cipher")
            raise

    return operate


class _Socket(ssl.SSLSocket):
    do_handshake = _leaving_no_error(ssl.SSLSocket.do_handshake)
    read = _leaving_no_error(ssl.SSLSocket.read)
    send = _leaving_no_error(ssl.SSLSocket.send)


class LocalSecurity(Security):  # type: ignore[misc]
    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _with_our_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _with_our_sockets(super().get_listen_args(role))


def _with_our_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = _Socket
    return arguments

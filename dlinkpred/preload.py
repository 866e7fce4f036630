"""For `--preload` on Dask schedulers and workers that use TLS.

Python leaves a broken connection's error in OpenSSL's queue, where it fails the next read of any other
connection in the thread. One peer that leaves can so cut a scheduler off from all.
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def _leaving_no_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not isinstance(error, ssl.SSLError):
            with suppress(ssl.SSLError):  # Python has no call to empty the queue, but this failure does
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("none")
        raise


class _Socket(ssl.SSLSocket):
    @_leaving_no_error()
    def do_handshake(self, *arguments: Any, **options: Any) -> None:
        super().do_handshake(*arguments, **options)

    @_leaving_no_error()
    def read(self, *arguments: Any, **options: Any) -> bytes:
        return super().read(*arguments, **options)

    @_leaving_no_error()
    def send(self, *arguments: Any, **options: Any) -> int:
        return super().send(*arguments, **options)


def dask_setup(_: object) -> None:
    ssl.SSLContext.sslsocket_class = _Socket

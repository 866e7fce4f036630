"""The preload that keeps one broken TLS connection from breaking the others."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import distributed
import pytest

from dlinkpred import preload


def test_a_broken_connection_leaves_the_others_alone(monkeypatch):
    monkeypatch.setattr(ssl.SSLContext, "sslsocket_class", ssl.SSLSocket)
    preload.dask_setup(None)
    security = distributed.Security.temporary()
    server = security.get_listen_args("scheduler")["ssl_context"]
    client = security.get_connection_args("client")["ssl_context"]
    with ExitStack() as stack, ThreadPoolExecutor() as pool:

        def connect():
            near, far = socket.socketpair()
            peer = pool.submit(client.wrap_socket, far)
            return map(stack.enter_context, (server.wrap_socket(near, server_side=True), peer.result()))

        (broken, leaving), (sound, _) = connect(), connect()
        leaving.close()
        with pytest.raises(BrokenPipeError):
            broken.send(b"hello")
        sound.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            sound.recv(1)

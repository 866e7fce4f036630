"""File systems that publish in different ways. Each fixture gives the URL of an empty folder."""

import os
import socket
import subprocess
import threading
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import fsspec
import paramiko
import pyarrow.fs
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper
from fsspec.implementations.sftp import SFTPFileSystem
from fsspec.spec import AbstractBufferedFile

from tests.servers import program


class _Blob(AbstractBufferedFile):
    def _initiate_upload(self):
        self.blocks = []

    def _upload_chunk(self, final=False):
        self.blocks.append(self.buffer.getvalue())
        if final:
            self.fs.blobs[self.path] = b"".join(self.blocks)

    def _fetch_range(self, start, end):
        return self.fs.blobs[self.path][start:end]


class CommitsOnClose(fsspec.AbstractFileSystem):
    """Keys without folders, where closing a file publishes it whatever `autocommit` says, as in adlfs."""

    protocol = "blobs"
    blobs = {}  # noqa: RUF012 (one store for the instances of all threads)

    def ls(self, path, detail=True, **_):
        path, found = self._strip_protocol(path), {}
        for key, content in self.blobs.copy().items():
            if key == path or key.startswith(f"{path}/"):
                name = "/".join(key.split("/")[: path.count("/") + 2])
                found[name] = {"name": name, "type": "file", "size": len(content)}
                if name != key:
                    found[name] |= {"type": "directory", "size": 0}
        if not found:
            raise FileNotFoundError(path)
        return list(found.values() if detail else found)

    def info(self, path, **_):
        path = self._strip_protocol(path)
        first = self.ls(path)[0]
        return first if first["name"] == path else {"name": path, "type": "directory", "size": 0}

    def _open(self, path, mode="rb", **options):
        return _Blob(self, path, mode, **options)

    def cp_file(self, source, destination, **_):
        self.blobs[destination] = self.blobs[source]

    def rm_file(self, path):
        self.blobs.pop(path, None)


class ArrowOnDisk(ArrowFSWrapper):
    """The wrapper behind hdfs://, around a disk in place of Hadoop."""

    protocol = "arrowdisk"

    def __init__(self, **options):
        super().__init__(pyarrow.fs.LocalFileSystem(), **options)


fsspec.register_implementation("blobs", CommitsOnClose, clobber=True)
fsspec.register_implementation("arrowdisk", ArrowOnDisk, clobber=True)


class _Login(paramiko.ServerInterface):
    def check_auth_password(self, user, password):
        return paramiko.AUTH_SUCCESSFUL if (user, password) == ("ann", "hunter2") else paramiko.AUTH_FAILED

    def check_channel_request(self, *_):
        return paramiko.OPEN_SUCCEEDED


class _OpenSSH(paramiko.SubsystemHandler):
    """Passes a channel to OpenSSH's own SFTP server."""

    def __init__(self, channel, name, server, command):
        super().__init__(channel, name, server)
        self.command = command

    def start_subsystem(self, name, transport, channel):
        with subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as server:

            def answer():
                with suppress(OSError, EOFError, ValueError):
                    while data := server.stdout.read(1 << 16):
                        channel.sendall(data)

            threading.Thread(target=answer, daemon=True).start()
            while data := channel.recv(1 << 16):
                server.stdin.write(data)


@pytest.fixture(scope="module")
def sftp_server():
    command = program("sftp-server", also_in="/usr/lib/openssh:/usr/libexec/openssh:/usr/libexec")
    key = paramiko.ECDSAKey.generate()
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as sessions:

        def serve():
            with suppress(OSError):
                while True:
                    peer = listener.accept()[0]
                    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    transport = sessions.enter_context(paramiko.Transport(peer))
                    transport.add_server_key(key)
                    transport.set_subsystem_handler("sftp", _OpenSSH, command)
                    transport.start_server(threading.Event(), _Login())

        threading.Thread(target=serve, daemon=True).start()
        yield f"sftp://ann:hunter2@127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)
    SFTPFileSystem.clear_instance_cache()


@pytest.fixture(params=["local", "memory", "s3", "commits on close", "hdfs wrapper", "sftp"])
def folder(request, tmp_path, monkeypatch):
    disk = Path(tmp_path, "remote")
    disk.mkdir()
    match request.param:
        case "local":
            return os.fspath(disk)
        case "memory":
            return f"memory://{uuid.uuid4().hex}"
        case "s3":
            request.getfixturevalue("aws")
            return f"{request.getfixturevalue('s3').new_bucket()}/folder"
        case "commits on close":
            return f"blobs://{uuid.uuid4().hex}"
        case "hdfs wrapper":
            return f"arrowdisk://{disk}"
    # The login must not try the keys of whoever runs the tests.
    own_keys = {"allow_agent": False, "look_for_keys": False, "host_key_policy": paramiko.AutoAddPolicy()}
    monkeypatch.setitem(fsspec.config.conf, "sftp", own_keys)
    return f"{request.getfixturevalue('sftp_server')}{disk}"

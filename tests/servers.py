"""Real servers on loopback for tests. Import the `s3` fixture into a conftest.py or a test module."""

import os
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
lazy import s3fs

DEADLINE = 120


def wait_until(condition, what, seconds=DEADLINE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def program(name, also_in=""):
    return shutil.which(name) or shutil.which(name, path=also_in) or pytest.skip(f"{name} is not on PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, **options):
    """A process that writes to the file `log`, and is gone when the block ends."""
    with log.open("ab") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@dataclass(frozen=True)
class S3:
    endpoint: str
    key: str = "test-key-4f1c9a"
    secret: str = "test-secret-7b2e5d90"

    @property
    def host(self):
        return urlsplit(self.endpoint).hostname

    @property
    def environment(self):
        """Variables that send a process to this server, and to no other place for credentials."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": self.host,
            "no_proxy": self.host,
        }

    @property
    def files(self):
        """The server as an fsspec file system."""
        return s3fs.S3FileSystem(
            key=self.key,
            secret=self.secret,
            endpoint_url=self.endpoint,
            client_kwargs={"region_name": "us-east-1"},
            config_kwargs={"proxies": {}},
            use_listings_cache=False,
        )

    def new_bucket(self):
        """The URL of an empty bucket."""
        name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.files.call_s3("create_bucket", Bucket=name)
        return f"s3://{name}"


def answers(server):
    try:
        return server.new_bucket()
    except OSError:
        return None


def minio(server, folder, log, prefix=()):
    settings = {
        "MINIO_ROOT_USER": server.key,
        "MINIO_ROOT_PASSWORD": server.secret,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",  # else it asks its makers for news
        "HOME": str(folder),
    }
    address = urlsplit(server.endpoint).netloc
    command = [*prefix, program("minio"), "server", "--quiet", "--address", address, folder / "data"]
    return running(command, log, env=os.environ | settings)


@contextmanager
def s3_server(folder):
    port = free_port()
    server = S3(f"http://127.0.0.1:{port}")
    with minio(server, folder, folder / "minio.log"):
        wait_until(lambda: is_listening(port) and answers(server), "minio")
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """MinIO. Give `s3.environment` to every process that opens an s3:// URL."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with s3_server(tmp_path_factory.mktemp("minio")) as server:
            yield server


@pytest.fixture
def aws(s3, monkeypatch):
    """Points this process at the server. Returns a function that changes some of the settings."""

    def change(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    change(**s3.environment)
    yield change
    s3fs.S3FileSystem.clear_instance_cache()

"""Several hosts on one machine: network namespaces on a switch of their own, each with a disk of its own."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.servers import program


def _ip_command():
    return program("ip", also_in="/usr/sbin:/sbin")


def _ip(line):
    subprocess.run([_ip_command(), *line.split()], check=True)


@dataclass(frozen=True)
class Host:
    namespace: str
    address: str
    disk: Path

    @property
    def prefix(self):
        """Runs a command on this host, in a folder that nothing else sees."""
        script = 'mount -t tmpfs tmpfs "$0" && cd "$0" && TMPDIR="$0" exec "$@"'
        return [
            _ip_command(),
            "netns",
            "exec",
            self.namespace,
            "unshare",
            "-m",
            "sh",
            "-c",
            script,
            self.disk,
        ]

    def cut_off(self):
        """Its processes live on, and nobody is told: packets just stop."""
        _ip(f"-n {self.namespace} link set cable down")


@contextmanager
def _namespace(name):
    name = f"dlinkpred-{name}-{os.urandom(4).hex()}"
    made = subprocess.run([_ip_command(), "netns", "add", name], capture_output=True, text=True)
    if made.returncode:
        pytest.skip(f"cannot make a network namespace: {made.stderr}")
    try:
        yield name
    finally:
        _ip(f"netns delete {name}")


@contextmanager
def hosts(disk, *names):
    """Hosts that reach each other and nothing else."""
    disk.mkdir()
    with ExitStack() as stack:
        switch, made = stack.enter_context(_namespace("switch")), []
        _ip(f"-n {switch} link add name switch up type bridge")
        for number, name in enumerate(names, 1):
            host = Host(stack.enter_context(_namespace(name)), f"192.0.2.{number}", disk)
            _ip(f"-n {switch} link add name port{number} type veth peer name cable netns {host.namespace}")
            _ip(f"-n {switch} link set port{number} master switch up")
            _ip(f"-n {host.namespace} address add {host.address}/24 dev cable")
            for device in ("lo", "cable"):
                _ip(f"-n {host.namespace} link set {device} up")
            made.append(host)
        yield made

"""Stands in for a kubelet: runs a pod's own command, variables and mounted files as a local process.

Only places change. A mount becomes a folder, and each pod and Service an address on loopback.
"""

import base64
import hashlib
import http.client
import json
import math
import os
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

from kubernetes.utils import parse_quantity

from tests.kubernetes.control_plane import NAMESPACE
from tests.kubernetes.image import moved, writable
from tests.servers import DEADLINE, running, wait_until


def address_of(name):
    """An address of its own lets each scheduler keep the chart's ports, also beside another test run."""
    digest = hashlib.sha256(f"{os.getpid()} {name}".encode()).digest()
    return "127." + ".".join(str(1 + byte % 254) for byte in digest[:3])


def _expanded(text, env):
    return re.sub(r"\$\$|\$\((\w+)\)", lambda found: env[found[1]] if found[1] else "$", text)


def http_status(host, port, path):
    try:
        with closing(http.client.HTTPConnection(host, port, timeout=DEADLINE)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status
    except ConnectionRefusedError:
        return None


@dataclass
class Process:
    pod: dict
    address: str
    popen: Popen
    log: Path


class Node(ExitStack):
    """Its processes end when it is closed."""

    def __init__(self, kubernetes, image, folder):
        super().__init__()
        self.kubernetes, self.image, self.folder = kubernetes, image, folder
        self._restarts = {}

    def secret(self, name):
        data = self.kubernetes.get("secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def claim(self, name):
        folder = self.folder / "claims" / name
        return folder if folder.exists() else writable(folder)

    def _mount(self, volume, folder):
        if "persistentVolumeClaim" in volume:
            return self.claim(volume["persistentVolumeClaim"]["claimName"])
        writable(folder)
        if "secret" in volume:
            for name, text in self.secret(volume["secret"]["secretName"]).items():
                (folder / name).write_text(text)
            folder.chmod(0o555)
        else:
            assert "emptyDir" in volume
            # Every pod would compile the same kernels again.
            (folder / "numba").symlink_to(self.image.places["/scratch"] / "numba")
        return folder

    def _environment(self, container, address):
        env = {}
        for source in container.get("envFrom", []):
            env |= self.secret(source["secretRef"]["name"])
        for variable in container["env"]:
            match variable.get("valueFrom"):
                case None:
                    value = _expanded(variable["value"], env)
                case {"fieldRef": {"fieldPath": "status.podIP"}}:
                    value = address
                case {"resourceFieldRef": {"resource": resource}}:
                    bound, _, name = resource.partition(".")
                    value = str(math.ceil(parse_quantity(container["resources"][bound][name])))
                case other:
                    raise NotImplementedError(other)
            env[variable["name"]] = value
        return env

    def _report(self, pod, **status):
        patch = json.dumps({"status": status})
        self.kubernetes.kubectl("patch", "pod", pod["metadata"]["name"], "--subresource=status", "-p", patch)

    def start(self, pod):
        name, labels, spec = pod["metadata"]["name"], pod["metadata"]["labels"], pod["spec"]
        (container,) = spec["containers"]
        assert spec["securityContext"]["runAsUser"] == self.image.user
        service = f"{labels['dask.org/cluster-name']}-scheduler"
        address = address_of(service if labels["dask.org/component"] == "scheduler" else name)
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        places = {"0.0.0.0": address, f"{service}.{NAMESPACE}.svc": address_of(service)} | {
            mount["mountPath"]: self._mount(volumes[mount["name"]], self.folder / name / mount["name"])
            for mount in container["volumeMounts"]
        }
        env = self._environment(container, address)
        command = [moved(_expanded(word, env), places) for word in container["command"] + container["args"]]
        options = self.image.options(env, places, container.get("workingDir"))
        dialled = options["env"].get("DASK_SCHEDULER_ADDRESS", "tls://127.")
        assert dialled.startswith("tls://127."), f"{dialled} is not this test's scheduler"
        log = self.folder / name / "log"

        def launch():
            return self.enter_context(running(command, log, **options))

        process = Process(pod, address, launch(), log)
        if labels["dask.org/component"] == "worker":
            self._restarts[process.popen] = launch
            self.callback(self._restarts.pop, process.popen, None)
        self.callback(lambda: print(f"--- {name}\n{log.read_text()}"))
        self._report(pod, phase="Running")
        return process

    def wait_until_ready(self, process):
        (container,) = process.pod["spec"]["containers"]
        probe = container["readinessProbe"]["httpGet"]
        (port,) = [port["containerPort"] for port in container["ports"] if port["name"] == probe["port"]]
        wait_until(lambda: http_status(process.address, port, probe["path"]) == 200, "the probe")
        conditions = [{"type": kind, "status": "True"} for kind in ("ContainersReady", "Ready")]
        self._report(process.pod, conditions=conditions)

    def wait_until_ended(self, process):
        """The exit code. As on a real node, a pod that would restart does not end."""

        def has_ended():
            # Dask ends a worker whose connection breaks, and a kubelet starts it again. Once is enough here.
            for worker in [worker for worker in self._restarts if worker.poll() is not None]:
                self._restarts.pop(worker)()
            return process.popen.poll() is not None

        wait_until(has_ended, process.pod["metadata"]["name"], 3 * DEADLINE)
        code = process.popen.returncode
        if process.pod["spec"]["restartPolicy"] == "Never":
            self._report(process.pod, phase="Failed" if code else "Succeeded")
        return code

"""What a job may change in the user's own process, and what it needs of the machine."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dlinkpred import RunError
from dlinkpred.engine.execution import compute_one, execution
from dlinkpred.engine.lazy import task
from dlinkpred.engine.openmp import require_lightgbm
from tests.engine.probes import blas_threads, without_openmp


def test_blas_has_one_thread_until_the_last_of_two_overlapping_jobs_ends():
    first_runs, second_runs, first_ended = threading.Event(), threading.Event(), threading.Event()

    def look(running, go_on):
        running.set()
        assert go_on.wait(60)
        return blas_threads()

    def job(*events):
        with execution(threads=1):
            return compute_one(task(look, *events))

    before = blas_threads()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(job, first_runs, second_runs)
        assert first_runs.wait(60)
        second = pool.submit(job, second_runs, first_ended)
        first.add_done_callback(lambda _: first_ended.set())
    assert first.result() == second.result() == {1}
    assert blas_threads() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_the_memory_check_heeds_ulimit(flag):
    program = """
from dlinkpred.engine.execution import require_memory
require_memory(100e6, "the small one", "")
require_memory(2e9, "the large one", "use less")
"""
    command = ["sh", "-c", f'ulimit {flag} 3000000 && OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
    done = subprocess.run([*command, sys.executable, "-c", program], capture_output=True, text=True)
    assert "InputError: the large one needs about 1.86 GiB" in done.stderr


def test_a_missing_openmp_is_named(tmp_path, monkeypatch):
    require_lightgbm()
    monkeypatch.delitem(sys.modules, "lightgbm")
    monkeypatch.syspath_prepend(without_openmp(tmp_path))
    with pytest.raises(RunError, match=r"this machine \(libgomp.so.1.*install OpenMP"):
        require_lightgbm()

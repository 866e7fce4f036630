"""A job leaves the workers of a shared cluster as it found them, and asks each what it can do."""

import os

import dask
import distributed
import pytest
import sparse

import dlinkpred
from dlinkpred.engine.execution import compute_one, require_memory
from dlinkpred.engine.lazy import task
from dlinkpred.engine.openmp import require_lightgbm
from tests.cluster.processes import CHECKOUT
from tests.engine.probes import blas_threads, maps_small_arrays, without_openmp
from tests.servers import wait_until


def test_blas_and_glibc_are_tuned_only_inside_our_tasks(empty_cluster):
    def look(arrays=100):
        return blas_threads(), maps_small_arrays(arrays)

    settings = {"MALLOC_TRIM_THRESHOLD_": "65536", "OPENBLAS_NUM_THREADS": "2", "PYTHONPATH": str(CHECKOUT)}
    empty_cluster.add_workers(1, settings)
    before = empty_cluster.client.submit(look, pure=False).result()
    assert before[1]
    with dlinkpred.execution(scheduler=empty_cluster.address):
        assert compute_one(task(look)) == ({1}, False)
    # More arrays than fit in the hole that the last look may have left in the heap.
    assert empty_cluster.client.submit(look, 400, pure=False).result() == before


def test_sparse_arrays_keep_their_fill_value_until_the_last_client_that_made_one_leaves(
    empty_cluster, network
):
    def serializers():
        return set(empty_cluster.client.run(serializer).values())

    def serializer():
        return distributed.protocol.dask_serialize.dispatch(sparse.COO).__module__

    def total():
        """The form in which a sum over all axes comes back; the sum itself would compile for a long time."""
        return dask.delayed(sparse.full)((), 24.0).compute().todense()

    dasks_own = {"distributed.protocol.sparse"}
    empty_cluster.add_workers()
    with dlinkpred.execution(scheduler=empty_cluster.address):
        read = dlinkpred.read(network)
        assert serializers() == dasks_own
        assert read.to_dask().compute().nnz == read.n_links
        with dlinkpred.execution(scheduler=empty_cluster.address):
            dlinkpred.read(network).to_dask()
        assert total() == 24
        empty_cluster.kill_workers()
        empty_cluster.add_workers()
        assert total() == 24
    wait_until(lambda: serializers() == dasks_own, "Dask's own serializer")


def test_a_workers_ulimit_and_missing_openmp_are_found_before_the_work(empty_cluster, tmp_path):
    limited = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh"]
    path = os.pathsep.join(map(str, [without_openmp(tmp_path), CHECKOUT]))
    empty_cluster.add_workers(1, {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}, limited, memory="10GB")
    with dlinkpred.execution(scheduler=empty_cluster.address):
        require_memory(200e6, "the small one", "")
        with pytest.raises(dlinkpred.InputError, match="the large one"):
            require_memory(3e9, "the large one", "")
        with pytest.raises(dlinkpred.RunError, match=r"worker tcp://.*install OpenMP"):
            require_lightgbm()

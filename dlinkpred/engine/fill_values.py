"""Dask sends a `sparse` array without its fill value, which is where a sum over all axes has its result.

While a client that made such arrays is connected, workers pickle the arrays that Dask would spoil.
"""

import asyncio
from typing import Any

import distributed
from distributed.protocol import dask_serialize
lazy import sparse


class _OnWorker(distributed.WorkerPlugin):
    def setup(self, worker: Any) -> None:
        self._dasks_own = dask_serialize.dispatch(sparse.COO)
        dask_serialize.register(sparse.COO, self._serialize)

    def _serialize(self, array: sparse.COO) -> Any:
        if array.fill_value != 0:
            raise NotImplementedError  # Dask's sign to try the next serializer, which is pickle
        return self._dasks_own(array)

    def teardown(self, worker: Any) -> None:
        dask_serialize.register(sparse.COO, self._dasks_own)


class _OnScheduler(distributed.SchedulerPlugin):
    """Counts the clients there, since one that is killed cannot clean up."""

    name = "dlinkpred-fill-values"
    idempotent = True

    def start(self, scheduler: Any) -> None:
        self._clients: set[str] = set()
        self._turn = asyncio.Lock()

    async def serve(self, scheduler: Any, client: str) -> None:
        async with self._turn:
            if not self._clients:
                plugin = distributed.protocol.pickle.dumps(_OnWorker())
                await scheduler.register_worker_plugin(None, plugin, self.name, idempotent=True)
            self._clients.add(client)

    async def _release(self, scheduler: Any, client: str) -> None:
        async with self._turn:
            self._clients.discard(client)
            if not self._clients and self.name in scheduler.worker_plugins:
                await scheduler.unregister_worker_plugin(None, self.name)

    def remove_client(self, scheduler: Any, client: str) -> None:
        scheduler.loop.add_callback(self._release, scheduler, client)


async def _serve(client: str, dask_scheduler: Any) -> None:
    await dask_scheduler.plugins[_OnScheduler.name].serve(dask_scheduler, client)


def keep_fill_values(client: distributed.Client) -> None:
    client.register_plugin(_OnScheduler())
    client.run_on_scheduler(_serve, client.id)

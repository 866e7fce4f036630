"""How well a job spreads: `python -m benchmarks.chain predict links.csv -o out/` runs it on two workers.

No number of workers can make a job shorter than its longest chain of tasks that wait for each other.
"""

import sys
from collections import Counter, defaultdict
from typing import NamedTuple

import distributed
import psutil
from dask.utils import key_split
from distributed.diagnostics.task_stream import TaskStreamPlugin

from benchmarks.timing import command, small_cluster


class Run(NamedTuple):
    """One task, as the task stream reports it."""

    key: object
    graph: int
    dependencies: list
    seconds: float


class Recorder(TaskStreamPlugin):
    """Dask's task stream, with the graph and the dependencies of each task."""

    name = "chain-recorder"

    def __init__(self, scheduler):
        super().__init__(scheduler, maxlen=sys.maxsize)
        self.graphs, self.graph_of = 0, {}

    def update_graph(self, scheduler, *, tasks, **_):
        self.graphs += 1
        for key in tasks:
            self.graph_of.setdefault(key, self.graphs)

    def transition(self, key, start, finish, *arguments, **details):
        if start == "processing":
            details["dependencies"] = [task.key for task in self.scheduler.tasks[key].dependencies]
        super().transition(key, start, finish, *arguments, **details)

    def runs(self):
        """In the order of their ends, so that each comes after its dependencies."""
        for event in self.buffer:
            seconds = sum(
                step["stop"] - step["start"] for step in event["startstops"] if step["action"] == "compute"
            )
            yield Run(event["key"], self.graph_of[event["key"]], event["dependencies"], seconds)


def longest_chain(runs):
    """The client sends a graph when the one before has ended, so the chains of all graphs add up."""
    graphs = defaultdict(dict)  # by key, the seconds up to a task's end, the task, and the entry before it
    for run in runs:
        ends = graphs[run.graph]
        before = max((ends[key] for key in run.dependencies if key in ends), key=_time, default=None)
        ends[run.key] = (run.seconds + (before[0] if before else 0), run, before)
    chain = []
    for ends in reversed(graphs.values()):
        entry = max(ends.values(), key=_time)
        while entry:
            _, run, entry = entry
            chain.append(run)
    return chain[::-1]


def _time(entry):
    return entry[0]


def _heaviest(runs):
    seconds = Counter()
    for run in runs:
        seconds[key_split(run.key)] += run.seconds
    return ", ".join(f"{name} {time:.1f}" for name, time in seconds.most_common(5))


def _record(dask_scheduler):
    dask_scheduler.add_plugin(Recorder(dask_scheduler))


def _recorded(dask_scheduler):
    return [tuple(run) for run in dask_scheduler.plugins[Recorder.name].runs()]


def _cpu_seconds():
    return sum(psutil.Process().cpu_times()[:2])


def measure_job(*words):
    """Runs a command line on two workers of 3 GB, and fails if one is killed. Gives a row of figures."""
    with small_cluster() as (address, workers_peak), distributed.Client(address) as client:
        client.run_on_scheduler(_record)
        started = sum(client.run(_cpu_seconds).values())
        usage = command(*words, "--scheduler", address)
        workers_cpu, peak = sum(client.run(_cpu_seconds).values()) - started, workers_peak()
        runs = [Run(*run) for run in client.run_on_scheduler(_recorded)]
    chain = longest_chain(runs)
    total, in_chain = (sum(run.seconds for run in some) for some in (runs, chain))
    return {
        "s": usage.seconds,
        "graphs": len({run.graph for run in runs}),
        "tasks": len(runs),
        "all tasks, s": total,
        "longest chain, s": in_chain,
        "chain's share": in_chain / total,
        "workers' CPU, s": workers_cpu,
        "client's CPU, s": usage.cpu_seconds,
        "workers' peak, MB": peak,
        "client, MB": usage.megabytes,
        "most of the chain, s": _heaviest(chain),
        "most of all tasks, s": _heaviest(runs),
    }


if __name__ == "__main__":
    for name, value in measure_job(*sys.argv[1:]).items():
        print(f"{name:22}{value:.4g}" if isinstance(value, float) else f"{name:22}{value}")

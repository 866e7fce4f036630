"""Biased matrix factorization by SGD over a grid of blocks (Gemulla et al. 2011).

Cells that share no row and no column train at the same time; the graph alone orders the others.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute, compute_one, persist
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.engine.progress import note, progress
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.errors import InputError, RunError
from dlinkpred.graph.blocks import Block, running_sum
from dlinkpred.graph.links import Links, weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.kernels import sgd
from dlinkpred.kernels.simd import aligned_copy
from dlinkpred.predictors.stopping import CHECK_EVERY, Stopping, last_epoch
from dlinkpred.scoring.factors import Embedding
from dlinkpred.scoring.scores import Scores

_LARGEST_SANE = 1e4
_SAMPLES_A_CELL = 1 << 23
_FLOATS_A_BLOCK = 1 << 23
_SAMPLES_A_GRAPH = 1 << 26
_MOST_EPOCHS_A_GRAPH = 50


@dataclass(frozen=True)
class Training:
    factors: int
    epochs: int
    learning_rate: float
    regularization: float
    init_scale: float
    negative_ratio: float
    """Infinite for every pair that is neither linked nor marked."""
    grid: int | str
    seed: int
    stops_early: bool = False


def column_blocks(samples: float) -> int:
    """The grid's width, which is also how many tasks can run at once."""
    for limit, blocks in (3e5, 1), (8e6, 2), (2e8, 4), (2e9, 8):
        if samples < limit:
            return blocks
    return 2 ** math.ceil(math.log2(8 * math.sqrt(samples / 2e9)))


def _start_factors(first: int, stop: int, training: Training, side: str) -> Embedding:
    random = np.random.default_rng(derive_seed(training.seed, side, first))
    factors = random.standard_normal((stop - first, training.factors), np.float32) * np.float32(
        training.init_scale
    )
    return Embedding(aligned_copy(factors), np.zeros(stop - first, np.float32), first)


def _check_finite(values: np.ndarray, training: Training) -> None:
    if not np.abs(values).max() < _LARGEST_SANE:
        rate = f"learning_rate={training.learning_rate:g}"
        raise RunError(f"training diverged at {rate}; set a lower learning_rate")


def _train_cell(
    left: Embedding,
    right: Embedding,
    links: Block,
    marks: Block,
    free_before: int,
    sampling: tuple[float, int, int],
    mean: float,
    training: Training,
) -> tuple[Embedding, Embedding]:
    left_factors, left_biases = aligned_copy(left.factors), left.biases.copy()
    right_factors, right_biases = aligned_copy(right.factors), right.biases.copy()
    width = len(right_biases)
    cell = right.first, width, links.width, free_before
    decay = 1 - training.learning_rate * training.regularization
    step = np.float32(mean), np.float32(training.learning_rate), np.float32(decay)
    model = left_factors, left_biases, right_factors, right_biases
    scratch = sgd.new_scratch(links.height, width)
    sgd.train_cell(*model, links.arrays, marks.arrays, cell, sampling, step, scratch)
    _check_finite(np.concatenate([left_biases, right_biases]), training)
    return Embedding(left_factors, left_biases, left.first), Embedding(
        right_factors, right_biases, right.first
    )


def _add_mean(parts: list[Embedding], mean: float, training: Training) -> Embedding:
    whole = Embedding.stack(parts)
    _check_finite(whole.factors, training)
    return Embedding(
        np.ascontiguousarray(whole.factors[:, : training.factors]),
        whole.biases + np.float32(mean),
        whole.first,
    )


def _symmetric_rows(own: Embedding, other: Embedding) -> Embedding:
    return Embedding.side_by_side([own, other.rows(own.first, own.first + len(own.biases))], 0.5)


def _scores(
    network: Network, bounds: list[int], lefts: list[Lazy[Embedding]], right: Lazy[Embedding]
) -> Scores:
    if not network.symmetric:
        return Scores(bounds, lefts, right)
    swapped = task(_symmetric_rows, right, task(Embedding.stack, lefts, name="join-factors"))
    return Scores(bounds, [task(_symmetric_rows, left, right) for left in lefts], swapped)


def _count_free(links: Block, marks: Block) -> int:
    return links.height * links.width - len(links.indices) - len(marks.indices)


class _Grid:
    def __init__(
        self, network: Network, marks: Links, training: Training, links: Links | None = None
    ) -> None:
        """With `links`, only those are trained on, in the same cells."""
        self.network, self.training, (height, width) = network, training, network.shape
        negatives = min(training.negative_ratio * network.n_entries, height * width - network.n_entries)
        self.samples = negatives + network.n_entries
        across = column_blocks(self.samples) if training.grid == "auto" else int(training.grid)
        down = max(self.samples / across / _SAMPLES_A_CELL, height * training.factors / _FLOATS_A_BLOCK)
        self.row_bounds = weighted_bounds(
            network.source_degrees + negatives / height, across * math.ceil(down / across)
        )
        self.column_bounds = weighted_bounds(network.target_degrees + negatives / width, across)
        unusable = marks.map(Block.with_diagonal) if network.same_nodes else marks
        self.links = (links or network.links).cut(self.row_bounds).blocks
        self.marks = unusable.cut(self.row_bounds).blocks
        persist([*self.links, *self.marks])
        self.free_before = running_sum(
            np.array(compute([task(_count_free, *both) for both in zip(self.links, self.marks)]))
        )
        if not (free := int(self.free_before[-1])):
            raise InputError("every pair is linked or marked, so there are no negatives to learn from")
        if negatives < 1:
            raise InputError(f"negative_ratio {training.negative_ratio:g} gives no negatives; raise it")
        self.rate = min(1.0, negatives / free)
        self.mean = network.n_entries / max(1, network.n_entries + self.rate * free)

    def start(self) -> list[Lazy[Embedding]]:
        """The state: the blocks of the left factors, then those of the right."""
        sides = ("left", self.row_bounds), ("right", self.column_bounds)
        return [
            task(_start_factors, *span, self.training, side)
            for side, bounds in sides
            for span in itertools.pairwise(bounds)
        ]

    def epoch(self, state: list[Lazy[Embedding]], number: int) -> list[Lazy[Embedding]]:
        state, down, across = list(state), len(self.links), len(self.column_bounds) - 1
        negatives_seed = derive_seed(self.training.seed, "negatives")
        order_seed = derive_seed(self.training.seed, number)
        for shift in np.random.default_rng(order_seed).permutation(across).tolist():
            for row in range(down):
                column = down + (row + shift) % across
                sampling = self.rate, negatives_seed, order_seed + row * len(state) + column
                data = self.links[row], self.marks[row], int(self.free_before[row])
                trained = task(
                    _train_cell, state[row], state[column], *data, sampling, self.mean, self.training
                )
                state[row], state[column] = trained.item(0), trained.item(1)
        return state

    def scores(self, state: list[Lazy[Embedding]]) -> Scores:
        down = len(self.links)
        lefts = [task(_add_mean, [left], 0.0, self.training) for left in state[:down]]
        right = task(_add_mean, state[down:], self.mean, self.training)
        return _scores(self.network, self.row_bounds, lefts, right)


class _Epochs:
    """The state after the epochs so far, which a workdir keeps."""

    def __init__(self, grid: _Grid, depends_on: Callable[[], object]) -> None:
        self._depends_on, self.state, self.qualities = depends_on, grid.start(), list[float]()
        self.keeps_checkpoints = self._stage(0).folder is not None
        saved = range(grid.training.epochs, 0, -1) if self.keeps_checkpoints else ()
        parts = len(self.state) + 1
        self.done = self._resumed = next(
            (epoch for epoch in saved if self._stage(epoch).is_complete(parts)), 0
        )
        if self.done:
            note(f"resuming after epoch {self.done}")
            *self.state, qualities = map(self._stage(self.done).load, range(parts))
            self.qualities = list(compute_one(qualities))

    def _stage(self, epoch: int) -> Stage:
        return Stage(f"epoch-{epoch}", self._depends_on)

    def train(self, grid: _Grid, count: int) -> None:
        for epoch in range(self.done, self.done + count):
            self.state = grid.epoch(self.state, epoch)
        self.done += count
        persist(self.state)

    def save(self) -> None:
        self._stage(self.done).save_all([*self.state, literal(tuple(self.qualities))])
        # A lost worker's blocks are made again from the epoch that this run resumed from.
        if self.done - 1 > self._resumed:
            self._stage(self.done - 1).discard()


def factorize(network: Network, marks: Links, training: Training, identity: object) -> tuple[Scores, int]:
    """Links are 1, negatives 0, and marked pairs neither. `identity` tells these marks from any others.

    Returns the scores, and the number of epochs that it took.
    """
    whole, last = _Grid(network, marks, training), training.epochs
    epochs = _Epochs(whole, lambda: (network.fingerprint, identity, training))
    at_once = (
        1
        if epochs.keeps_checkpoints
        else int(np.clip(_SAMPLES_A_GRAPH / whole.samples, 1, _MOST_EPOCHS_A_GRAPH))
    )
    with progress("training", last - epochs.done, "epoch") as advance:

        def train(grid: _Grid, until: int) -> None:
            epochs.train(grid, count := min(at_once, until - epochs.done))
            advance(count)

        if training.stops_early:
            stopping = Stopping.of(network, derive_seed(training.seed, "stopping"))
            thinned = _Grid(network, marks, training, stopping.training.links)
            while epochs.done < (last := last_epoch(epochs.qualities, training.epochs)) - CHECK_EVERY:
                train(thinned, check := (len(epochs.qualities) + 1) * CHECK_EVERY)
                if epochs.done == check:
                    epochs.qualities.append(stopping.quality(thinned.scores(epochs.state)))
                epochs.save()
        while epochs.done < last:
            train(whole, last)
            epochs.save()
    return whole.scores(epochs.state), last

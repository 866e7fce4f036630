"""Walks of length two and three from one node at a time, where batches of nodes share too few links.

They add in the order of `walks.walk`, so a pair gets the same bits from either.
"""

import numpy as np

from dlinkpred.kernels.jit import CSR, kernel
from dlinkpred.kernels.machine import at, prefetch
from dlinkpred.kernels.shortlist import open_row
from dlinkpred.kernels.simd import fma
from dlinkpred.kernels.sparse_rows import (
    Output,
    Scratch,
    deliver,
    fetch_links,
    forget_skipped,
    open_output,
    scores_of,
    sort_nodes,
    spread,
)
from dlinkpred.kernels.walks import BATCH

_PULLED_LINK, _PUSHED_LINK = 3, 5
"""What a link costs a batch, against one step of a single node."""
_PRIOR_NODES = 24
"""Keeps one busy node at the front of a batch from speaking for all of it."""
_MOST_UNCOUNTED = 7


@kernel
def batch_savings(links: CSR, nodes: np.ndarray, step_links: int, scratch: Scratch) -> np.ndarray:
    """For each batch of `nodes`, the steps that `walks.walk` would save. A pass has `step_links` links."""
    indptr, indices = at(links[0], 0), at(links[1], 0)
    lanes_at, reached = at(scratch.words, 0), at(scratch.lists, 0)
    whole_pass, bitmap_words = _PULLED_LINK * step_links, len(links[0]) // 16
    savings = np.empty(-(-len(nodes) // BATCH), np.int64)
    batch = 0
    while batch < len(savings):
        some = nodes[batch * BATCH : (batch + 1) * BATCH]
        singly = together = count = done = 0
        # Counting ends once the first nodes show that the batch would take longer than a whole pass.
        while done < len(some) and singly * (BATCH + _PRIOR_NODES) <= whole_pass * (done + _PRIOR_NODES):
            bit = 1 << done
            for link in range(indptr[some[done]], indptr[some[done] + 1]):
                near = indices[link]
                singly += indptr[near + 1] - indptr[near]
                if singly > whole_pass:
                    break
                for onward in range(indptr[near], indptr[near + 1]):
                    far = reached[count] = indices[onward]
                    lanes, degree = lanes_at[far], indptr[far + 1] - indptr[far]
                    lanes_at[far] = lanes | bit
                    count += lanes == 0
                    together += degree * (lanes == 0)
                    singly += degree * (lanes & bit == 0)
            done += 1
        for position in range(count):
            lanes_at[reached[position]] = 0
        batched = min(whole_pass, _PUSHED_LINK * together) if done == len(some) else whole_pass
        saving = singly * len(some) // done - batched - bitmap_words
        # A batch that saves whole passes can pay for as many that follow it uncounted.
        alike = 1 + min(max(saving, 0) // (whole_pass + 1), _MOST_UNCOUNTED)
        savings[batch : batch + alike] = saving
        batch += alike
    return savings


@kernel
def walk_singly(
    links: CSR,
    spans: tuple[tuple[int, int], tuple[int, int]],
    weights: tuple[np.ndarray, np.ndarray],
    coefficients: np.ndarray,
    batches: np.ndarray,
    output: Output,
    scratch: Scratch,
) -> None:
    """`walks.walk` for three coefficients of which the first is zero, and weights that are not negative."""
    size, first_row, first_column = len(weights[0]), spans[0][0], spans[1][0]
    inner_weights, end_weights = at(weights[0], 0), at(weights[1], 0)
    indptr, indices = graph = at(links[0], 0), at(links[1], 0)
    two_steps, three_steps = at(scratch.singles, 0), at(scratch.singles, size)
    far_nodes, reached, scores = at(scratch.lists, 0), at(scratch.lists, size + 1), scores_of(scratch)
    shortlist, opened_output = output.shortlist, open_output(output, scratch)
    rows, of_two, of_three = shortlist.rows, coefficients[1], coefficients[2]
    for batch in batches:
        for place in range(batch, min(batch + BATCH, len(rows))):
            node, far_count, count = first_row + rows[place], 0, 0
            for link in range(indptr[node], indptr[node + 1]):
                near = indices[link]
                if inner_weights[near] > 0:
                    far_count = spread(graph, near, inner_weights[near], two_steps, far_nodes, far_count)
            fetch_links(graph, far_nodes, far_count)
            for position in range(far_count):
                prefetch(at(inner_weights, far_nodes[position]))
            sort_nodes(far_nodes, far_count, size, at(scratch.words, 0))
            for position in range(far_count):
                far = far_nodes[position]
                amount = two_steps[far] * inner_weights[far]
                if amount > 0:
                    count = spread(graph, far, amount, three_steps, reached, count)
            for position in range(far_count if of_two else 0):
                far = reached[count] = far_nodes[position]
                count += three_steps[far] == 0
            opened_row = open_row(shortlist, place)
            forget_skipped(opened_row, at(two_steps, first_column))
            forget_skipped(opened_row, at(three_steps, first_column))
            own_weight = end_weights[node]
            for position in range(count):
                end, shorter = reached[position], np.float32(0)
                if of_two:
                    shorter = of_two * two_steps[end]
                total = fma(of_three, three_steps[end], shorter)
                scores[position] = total * (own_weight * end_weights[end])
                reached[position], three_steps[end] = end - first_column, 0
            for position in range(far_count):
                two_steps[far_nodes[position]] = 0
            deliver(opened_output, opened_row, place, reached, count)

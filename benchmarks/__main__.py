"""`python -m benchmarks [SUITE ...]` prints one Markdown table for each suite."""

import os
import sys

# Peers get the same single thread as the product. This must come before NumPy loads.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", TQDM_DISABLE="1")

from benchmarks import auto, commands, every_method, evidence, interfaces, kernels, quality, rivals, scale

SUITES = {
    suite.__name__: suite
    for suite in (
        kernels.concepts,
        kernels.sgd,
        kernels.ranking,
        kernels.nmf,
        kernels.indices,
        commands.startup,
        commands.ingest,
        commands.whole_jobs,
        quality.marks,
        quality.time_to_quality,
        auto.auto_tasks,
        auto.auto_sizes,
        auto.auto_scores,
        evidence.false_evidence,
        evidence.forecasts,
        evidence.side_sizes,
        evidence.new_sources,
        rivals.rival_als,
        rivals.rival_gcn,
        rivals.rival_embeddings,
        quality.auto_ctd,
        quality.auto_gowalla,
        quality.auto_wang,
        quality.auto_auc,
        quality.auto_unseen,
        every_method.methods,
        every_method.method_commands,
        interfaces.commands,
        interfaces.options,
        scale.cluster,
        scale.one_command,
        scale.cluster_methods,
        scale.spreading,
    )
}


def main():
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"unknown suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    for name in sys.argv[1:] or SUITES:
        print(f"\n## {name}\n")
        header = None
        for row in SUITES[name]():
            if list(row) != header:
                print("\n" * bool(header) + f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
                header = list(row)
            cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row.values())
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

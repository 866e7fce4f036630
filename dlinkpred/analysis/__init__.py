"""Statistics of a network, and why a model scores a pair as it does."""

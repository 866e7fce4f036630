"""The model that `auto` fits: features from the paths around a pair, a ranker, and the scores."""

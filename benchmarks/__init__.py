"""Speed, as ratios to peers in one run. `make benchmark` runs it."""

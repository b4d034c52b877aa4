"""Statistics of weights. They are offered only for a network that has some."""

"""Reference distributions, random streams, workers, envelopes and chain diagnostics."""

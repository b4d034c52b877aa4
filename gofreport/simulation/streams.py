"""Random streams named by their purpose, so that no result depends on who draws them, or when."""

import hashlib
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Streams:
    """A tree of independent streams: `Streams(seed).child("folds").rng(3)`."""

    seed: int
    path: tuple[int, ...] = ()

    def child(self, purpose: str | int) -> "Streams":
        digest = hashlib.sha256(repr(purpose).encode()).digest()
        return Streams(self.seed, (*self.path, int.from_bytes(digest[:4])))

    def rng(self, index: int = 0) -> np.random.Generator:
        sequence = np.random.SeedSequence(self.seed, spawn_key=(*self.path, index))
        return np.random.Generator(np.random.PCG64(sequence))

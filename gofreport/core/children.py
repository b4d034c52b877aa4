"""Ties a child process's life to its parent's, which Linux alone can do."""

import ctypes

_PR_SET_PDEATHSIG = 1


def end_with_parent(by_signal: int) -> None:
    """Call it in the child. It holds even if the parent is killed outright."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, by_signal)

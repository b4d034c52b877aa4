import itertools

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, by default under a name that says nothing of the format."""
    numbers = itertools.count()

    def save(content, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"file{next(numbers)}.txt")
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save

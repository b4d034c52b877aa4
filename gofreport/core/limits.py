"""The stated limits. Input past one of them is refused before the work starts."""

from gofreport.core.errors import InputError

MAX_NODES = 2_000_000
MAX_DENSE_NODES = 5_000  # for anything that needs n² memory
MAX_NETWORKS = 10_000  # of a collection
MAX_WAVES = 500
MAX_REPLICATES = 100_000
MAX_MODELS = 100
MAX_FOLDS = 100
MAX_REPEATS = 100
MAX_FILE_BYTES = 500_000_000  # after unpacking
MAX_LINES = 20_000_000  # of a table, or of any other file with an edge a line
MAX_CELLS = 60_000_000  # of a table
MAX_NESTING = 100  # levels of GML, XML or JSON


def check_limit(count: int, limit: int, what: str, cure: str = "Use a smaller network.") -> None:
    if count > limit:
        raise InputError(f"There are more than {limit:,} {what}, which is the limit. {cure}")

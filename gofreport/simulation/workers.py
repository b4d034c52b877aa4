"""Runs numbered tasks on this machine's cores or on a Dask cluster, with the same results."""

import pickle
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import version
from itertools import islice
from multiprocessing import current_process
from operator import length_hint
from threading import Lock, Thread
from time import perf_counter
from typing import Any, TypeAlias, TypeVar

import cloudpickle
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from gofreport.core.arrays import cached
from gofreport.core.errors import InputError
from gofreport.simulation.forks import Forks, can_fork
from gofreport.simulation.processes import Process

T = TypeVar("T")
Task: TypeAlias = Callable[[int], Any]
Keep: TypeAlias = Callable[[Any, list[Any]], None]  # takes tasks' numbers and their values

# In seconds. The clock decides where a task runs, and never what it returns.
WORTH_THREADS, WORTH_PROCESSES = 0.05, 0.3
SHORTEST_THREAD_TASK = 0.001  # shorter ones mostly wait for the GIL
CONNECT = 5

LARGEST_PAYLOAD = 100_000_000
BATCHES_A_CLUSTER_THREAD = 16


class _Bar(tqdm):
    monitor_interval = 0  # its thread would rule out forks


class Workers:
    """As a context, it holds the processes or the cluster, and keeps BLAS to one thread a task."""

    def __init__(
        self, jobs: int | None = 1, scheduler: str | None = None, progress: bool = False
    ) -> None:
        if jobs is None:
            from joblib import cpu_count

            # A daemon belongs to a pool, which has shared out the cores already.
            jobs = 1 if current_process().daemon else cpu_count()
        self.jobs, self.scheduler, self.progress = jobs, scheduler, progress
        self.subject = ""  # shown before each bar's label
        self._client: Any = None
        self._processes: list[Process] = []

    def __enter__(self) -> "Workers":
        with ExitStack() as stack:
            stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
            if self.scheduler:
                self._client = _connect(self.scheduler, stack)
            self._held = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        while self._processes:
            self._processes.pop().kill()
        if forks := vars(self).pop("_forks", None):
            forks.close()
        self._held.close()

    @cached
    def _forks(self) -> Forks:
        return Forks(self.jobs - 1)

    def may_fork(self, own_code: bool = True) -> bool:
        return own_code and self.jobs > 1 and not self._client and can_fork()

    def map(
        self, task: Callable[[int], T], count: int, label: str, threads: bool = False
    ) -> list[T]:
        """`[task(0), …, task(count − 1)]`.

        `threads` says that tasks are the package's own, and so safe in threads and in forks.
        """
        if self.jobs == 1 and not self.progress and self._client is None:
            return [task(number) for number in range(count)]
        results: dict[int, T] = {}

        def keep(numbers: Any, values: list[T]) -> None:
            results.update(zip(numbers, values, strict=True))
            bar.update(len(values))

        def show(taken: int) -> None:
            if self._forks.in_front:
                bar.update(taken - bar.n)

        with _Bar(
            total=count,
            desc=f"{self.subject}{label}",
            delay=0.5,
            mininterval=0.1 if sys.stderr.isatty() else 5,
            leave=False,
            disable=not self.progress,
        ) as bar:
            if self.may_fork(threads):
                results = self._forks.share(task, count, show)
            else:
                (self._on_cluster if self._client else self._here)(task, count, threads, keep)
        # Run again here and in order, the first failure either shows its cause or goes away.
        return [results[each] if each in results else task(each) for each in range(count)]

    def begin(self, step: Callable[[], T], threads: bool = True) -> Callable[[], T]:
        """Starts a step beside later work, if `threads` as in `map`. The answer waits for it."""
        if self.may_fork(threads) and (answer := self._forks.begin(lambda: (step(),))):
            # Run again here, a failure either shows its cause or goes away.
            return cache(lambda: (answer() or (step(),))[0])
        if self.jobs == 1 or not threads or self.may_fork(threads):
            return cache(step)
        future: Future[T] = Future()

        def work() -> None:
            try:
                future.set_result(step())
            except BaseException as error:
                future.set_exception(error)

        # Unlike a pool's thread, a daemon does not hold up the exit after Ctrl-C.
        Thread(target=work, daemon=True).start()
        return future.result

    def _here(self, task: Task, count: int, threads: bool, keep: Keep) -> None:
        """Works through the tasks, and calls for help once that has taken a while."""
        left, started = iter(range(count)), perf_counter()
        busy: list[Lock] = []

        def assist(lock: Lock, process: Process | None, payload: bytes) -> None:
            with suppress(Exception):
                if process:
                    process.run(payload, [])  # so that no task waits for a process to start
                with lock:
                    while process and (numbers := batch()):
                        keep(numbers, process.run(payload, numbers))
                    for number in left:
                        keep([number], [task(number)])

        def batch() -> list[int]:
            return list(islice(left, length_hint(left) // (4 * self.jobs) + 1))

        alone = self.jobs > 1
        try:
            for number in left:
                before = perf_counter()
                try:
                    keep([number], [task(number)])
                except Exception:
                    if busy:
                        break
                    raise
                threaded = threads and perf_counter() - before > SHORTEST_THREAD_TASK
                worth = WORTH_THREADS if threaded or self._processes else WORTH_PROCESSES
                if alone and length_hint(left) > 1 and perf_counter() - started > worth:
                    alone, wanted = False, min(self.jobs, length_hint(left)) - 1
                    payload = b"" if threaded else _packed(task)
                    for process in [None] * wanted if threaded else self._start(wanted, payload):
                        busy.append(Lock())
                        Thread(
                            target=assist, args=(busy[-1], process, payload), daemon=True
                        ).start()
        finally:
            deque(left, 0)  # after a failure or Ctrl-C, nobody takes another task
        for lock in busy:
            lock.acquire()
            lock.release()

    def _start(self, wanted: int, payload: bytes) -> list[Process]:
        if not 0 < len(payload) <= LARGEST_PAYLOAD:
            return []
        with suppress(OSError):
            while len(self._processes) < wanted:
                self._processes.append(Process())
        return self._processes[:wanted]

    def _on_cluster(self, task: Task, count: int, threads: bool, keep: Keep) -> None:
        from distributed import KilledWorker, as_completed
        from distributed.client import FutureCancelledError

        client, payload, ours = self._client, _packed(task), version("gofreport")
        if not payload:
            raise InputError("This model or statistic cannot be pickled. Leave out --scheduler.")

        def run(payload: bytes, numbers: range) -> list[Any]:
            """It travels by value, so it runs on a worker of any version, however late it joins."""
            if (theirs := import_module("gofreport").__version__) != ours:
                raise ImportError(f"a worker has gofreport {theirs}, and this machine has {ours}")
            runner = import_module("gofreport.simulation.processes")
            return runner.run_on_cluster(payload, list(numbers), threads)

        step = max(1, count // (BATCHES_A_CLUSTER_THREAD * max(sum(client.nthreads().values()), 1)))
        # A task, unlike scattered data, is made again when the worker that held it dies.
        shared = client.submit(bytes, payload, pure=False)
        batches = [range(i, min(i + step, count)) for i in range(0, count, step)]
        sent = {client.submit(run, shared, each, pure=False): each for each in batches}
        try:
            for future in as_completed(sent, loop=client.loop):
                keep(sent[future], future.result())
        except (KilledWorker, FutureCancelledError, ImportError) as error:
            raise InputError(
                f"The cluster could not finish the work: {error}. Check that it is running, and "
                "that its workers have this version of gofreport and enough memory."
            ) from None


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


def _connect(address: str, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]".') from None
    try:
        client = stack.enter_context(
            closing(Client(address, timeout=CONNECT, set_as_default=False))
        )
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "its address, as in tcp://127.0.0.1:8786."
        ) from None
    try:
        client.wait_for_workers(1, timeout=6 * CONNECT)
    except TimeoutError:
        raise InputError(f"The cluster has no workers. Start one: dask worker {address}") from None
    return client


def _packed(task: Task) -> bytes:
    """Empty if the task cannot be pickled."""
    try:
        return cloudpickle.dumps(task)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError):
        return b""

"""What a cluster's worker is sent, holds and returns, at one and at ten million edges."""

import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from benchmarks.inputs import generated, peak_gigabytes, scratch, seconds
from benchmarks.scaling import SPAWN
from gofreport import specs
from gofreport.pipeline import run
from gofreport.results import Settings
from gofreport.simulation.workers import Workers
from validation.study import markdown

SIZES = (100_000, 1_000_000), (1_000_000, 10_000_000)


class _Sent(BaseException):
    """Ends the check where its replicates would go to the cluster."""


class _Sender(Workers):
    def map(self, task: Callable[[int], Any], count: int, label: str, threads: bool = False) -> Any:
        if label == "replicates":
            raise _Sent(task)
        return super().map(task, count, label, threads)


def _client(size: tuple[int, int], spec: str, payload: Path) -> tuple[float, float]:
    network, settings = generated(*size), Settings(cv="none")

    def prepare() -> None:
        try:
            with _Sender() as workers:
                run(network, specs.candidates(spec, settings), settings, None, workers, {})
        except _Sent as sent:
            payload.write_bytes(cloudpickle.dumps(sent.args[0]))

    return seconds(prepare), peak_gigabytes()


def _worker(payload: Path) -> tuple[float, int, float]:
    sent, answers = payload.read_bytes(), []
    task = pickle.loads(sent)
    with threadpool_limits(1):
        took = seconds(lambda: answers.append(task(0)))
    return took, len(cloudpickle.dumps(answers)), peak_gigabytes()


def table() -> str:
    rows, payload = [], scratch() / "payload"
    # A process for each part, so that the peak of memory is its own.
    with ProcessPoolExecutor(1, SPAWN, max_tasks_per_child=1) as pool:
        for spec in ("er", "beta"):
            for size in ((10_004, 100_000), *SIZES):
                waited, held = pool.submit(_client, size, spec, payload).result()
                took, returned, peak = pool.submit(_worker, payload).result()
                if size in SIZES:  # the first has only compiled the kernels
                    sent = f"{payload.stat().st_size / 1e6:,.0f} MB"
                    rows.append([
                        f"`{spec}`", f"{size[1]:,}", f"{waited:.1f} s", f"{held:.1f} GB", sent,
                        f"{took:.2f} s", f"{peak:.1f} GB", f"{returned / 1e3:,.0f} kB",
                    ])  # fmt: skip
    header = ["Model", "Edges", "Client, before", "Its peak", "Sent", "A replicate"]
    return markdown([*header, "Worker's peak", "Returned"], rows)

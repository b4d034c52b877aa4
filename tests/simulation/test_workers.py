import os
import socket
import subprocess
import sys
import threading
import time

import networkx as nx
import pytest

import gofreport
from gofreport.simulation import workers
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

KARATE = nx.karate_club_graph()


def results(model, **options):
    return gofreport.check(KARATE, model, 59, **options).to_dict()


def slow_sampler():
    """Defined inside a function, so that it travels to workers by value."""

    def sampler(rng):
        time.sleep(0.01)
        return nx.gnp_random_graph(34, 0.14, seed=int(rng.integers(2**32)))

    return sampler


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_THREADS", 0)
    monkeypatch.setattr(workers, "WORTH_PROCESSES", 0.01)
    monkeypatch.setattr(workers, "BATCH", 0)


def test_no_two_replicates_share_a_stream():
    trees = [Streams(0), Streams(1), Streams(0).child("a"), Streams(0).child(0)]
    assert len({tree.rng(index).random() for tree in trees for index in range(200)}) == 800


@pytest.mark.parametrize("shortest", [0, 60], ids=["threads", "processes"])
def test_one_worker_and_four_agree(eager, monkeypatch, shortest):
    monkeypatch.setattr(workers, "SHORTEST_THREAD_TASK", shortest)
    models = {"beta": "beta", "own": slow_sampler()}
    assert results(models, jobs=4) == results(models, jobs=1)


def test_python_tasks_run_in_other_processes(eager):
    found = Workers(2).map(lambda index: (time.sleep(0.005), os.getpid(), index)[1:], 40, "")
    assert [index for _, index in found] == list(range(40))
    assert len({process for process, _ in found}) == 2


def test_short_work_uses_processes_only_once_they_run(eager, monkeypatch):
    def processes(pool):
        return set(pool.map(lambda _: time.sleep(0.005) or os.getpid(), 20, ""))

    pool = Workers(2)
    processes(pool)
    monkeypatch.setattr(workers, "WORTH_PROCESSES", 1000)
    monkeypatch.setattr(workers, "WORTH_RUNNING_PROCESSES", 0)
    assert len(processes(pool)) == 2
    assert processes(Workers(2)) == {os.getpid()}


def test_a_task_that_cannot_be_pickled_runs_here(eager):
    lock = threading.Lock()
    assert Workers(2).map(lambda index: time.sleep(0.005) or lock.locked() + index, 9, "") == list(
        range(9)
    )


def test_a_begun_step_runs_beside_the_caller():
    released = threading.Event()
    answer = Workers(2).begin(lambda: released.wait(60))
    released.set()
    assert answer() is True


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_begun_steps_error_reaches_the_caller(jobs):
    answer = Workers(jobs).begin(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        answer()


def test_a_workers_error_keeps_its_replicate_number(eager):
    def sampler(rng):
        time.sleep(0.005)
        return nx.gnp_random_graph(34, 0.1, seed=rng) if rng.random() < 0.95 else 1 / 0

    with pytest.raises(gofreport.InputError, match=r"Replicate \d+: .*ZeroDivisionError"):
        gofreport.check(KARATE, sampler, 199, jobs=2)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT", 0.3)
    with pytest.raises(gofreport.InputError, match="No Dask scheduler answers"):
        results("er", scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]
    commands = [[*dask, "scheduler", "--port", str(port), *local], worker, worker]
    started = [subprocess.Popen(each, cwd=tmp_path, stderr=subprocess.DEVNULL) for each in commands]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_though_a_worker_dies(cluster, tmp_path):
    address, (victim, survivor) = cluster
    doomed, log, draw = victim.pid, tmp_path / "draws", slow_sampler()

    def sampler(rng):
        if os.getpid() == doomed:
            with log.open("a") as file:
                file.write("x")
            if len(log.read_text()) == 5:
                os.kill(doomed, 9)
        return draw(rng)

    models = {"own": sampler, "beta": "beta"}
    assert results(models, scheduler=address) == results(models, jobs=1)
    assert (victim.poll(), survivor.poll()) == (-9, None)

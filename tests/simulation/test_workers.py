import multiprocessing
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial

import cloudpickle
import joblib
import networkx as nx
import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import gofreport
from gofreport.simulation import forks, workers
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

KARATE = nx.karate_club_graph()


def results(model, **options):
    return gofreport.check(KARATE, model, 59, folds=2, **options).to_dict()


def own_sampler():
    """Defined inside a function, so that it travels to workers by value."""

    def sampler(rng):
        return nx.gnp_random_graph(34, 0.14, seed=int(rng.integers(2**32)))

    return sampler


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_THREADS", 0)
    monkeypatch.setattr(workers, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(forks, "WORTH_FORKING", 0)


def meeting(folder, step=lambda index: index):
    """A task that dawdles until two processes have run it, and most while the second starts."""
    earlier = {child.pid for child in psutil.Process().children()}

    def task(index):
        (folder / str(os.getpid())).touch()
        if len(list(folder.iterdir())) < 2:
            coming = any(child.pid not in earlier for child in psutil.Process().children())
            time.sleep(0.2 if coming else 0.01)
        return step(index)

    return task


def test_no_two_replicates_share_a_stream():
    trees = [Streams(0), Streams(1), Streams(0).child("a"), Streams(0).child(0)]
    assert len({tree.rng(index).random() for tree in trees for index in range(200)}) == 800


@pytest.mark.parametrize("shortest", [0, 60], ids=["threads", "processes"])
def test_one_worker_and_three_agree(eager, monkeypatch, tmp_path, shortest):
    monkeypatch.setattr(workers, "SHORTEST_THREAD_TASK", shortest)
    monkeypatch.delenv("OMP_NUM_THREADS")
    models = {
        "own": gofreport.supplied(meeting(tmp_path, own_sampler()), labelled=True),
        "beta": "beta",
    }
    assert results(models, jobs=3) == results(models, jobs=1)
    assert len(list(tmp_path.iterdir())) > 1


def test_processes_keep_the_order_and_end_with_the_check(eager, tmp_path):
    with Workers(2) as pool:
        found = pool.map(meeting(tmp_path, lambda i: (print(i), os.getpid(), i)), 200, "")
    assert [index for *_, index in found] == list(range(200))
    (other,) = {process for _, process, _ in found} - {os.getpid()}
    assert not psutil.pid_exists(other)


def test_blas_keeps_to_one_thread_until_the_workers_end():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info()}

    with threadpool_limits(2):
        before = threads()
        for _ in range(2):
            with Workers():
                assert threads() == {1}
            assert threads() == before


def test_short_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(workers, "perf_counter", lambda: 0)
    with Workers(2) as pool:
        before = psutil.Process().children()
        assert pool.map(abs, 99, "") == list(range(99))
        assert psutil.Process().children() == before


def test_the_tasks_of_a_process_that_dies_run_here(eager, tmp_path):
    parent = os.getpid()
    task = meeting(tmp_path, lambda index: index if os.getpid() == parent else os._exit(1))
    with Workers(2) as pool:
        assert pool.map(task, 200, "") == pool.map(task, 200, "") == list(range(200))
    assert len(list(tmp_path.iterdir())) == 2


def test_the_first_failure_is_the_one_reported(eager):
    def task(index):
        time.sleep(0.005)
        return index < 20 or {}[index]

    with pytest.raises(KeyError, match="20"):
        Workers(4).map(task, 99, "", threads=True)


def test_joblib_still_works_after_processes(eager, tmp_path):
    with Workers(2) as pool:
        pool.map(meeting(tmp_path), 200, "")
    assert joblib.Parallel(2)(joblib.delayed(abs)(-each) for each in range(3)) == [0, 1, 2]


class ByValue:
    """Arrives in another process as the model that it holds."""

    def __init__(self, model):
        self.pickled = cloudpickle.dumps(model)

    def __reduce__(self):
        return cloudpickle.loads, (self.pickled,)


def test_a_check_runs_inside_a_pool(tmp_path):
    sampler = gofreport.supplied(meeting(tmp_path, own_sampler()), labelled=True)
    options = {"jobs": 2, "folds": 2}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        found = pool.apply(gofreport.check, (KARATE, ByValue(sampler), 59), options).to_dict()
    assert len(list(tmp_path.iterdir())) == 2
    assert found == results(sampler, jobs=1)


ENDLESS = """
import os, sys, time
from gofreport.simulation.workers import Workers

def task(index, parent=os.getpid()):
    if os.getpid() != parent:
        print(os.getpid(), flush=True)
    time.sleep(0.1 if os.getpid() == parent else 600)

with Workers(2) as pool:
    pool.map(task, 6000, "")
"""


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_behind(sent):
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + ENDLESS
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as parent:
        assert int(parent.stderr.readline()) != parent.pid
        parent.send_signal(sent)
        # The pipe ends only when every process that inherited it has.
        parent.communicate(timeout=60)


def test_a_task_that_cannot_be_pickled_runs_here(eager):
    lock = threading.Lock()
    assert Workers(2).map(lambda index: time.sleep(0.005) or lock.locked() + index, 9, "") == list(
        range(9)
    )


def test_a_begun_step_runs_beside_the_caller(monkeypatch):
    monkeypatch.setattr(workers, "can_fork", lambda: False)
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
        return nx.gnp_random_graph(34, 0.1, seed=rng) if rng.random() < 0.95 else None

    with pytest.raises(gofreport.InputError, match=r"Replicate \d+: .*NoneType is not a network"):
        gofreport.check(KARATE, gofreport.supplied(sampler, labelled=True), 199, jobs=2)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT", 0.3)
    with pytest.raises(gofreport.InputError, match="No Dask scheduler answers"):
        results("er", scheduler=f"tcp://127.0.0.1:{free_port()}")


LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(folder, *words):
    command = [sys.executable, "-m", "dask", *words, *LOCAL]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def joining(folder, address, count):
    """A worker that brings the cluster to `count` of them."""
    from distributed import Client

    with dask(folder, "worker", address, "--nthreads", "2", "--no-nanny") as worker:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)
        yield worker


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its address, and its one worker."""
    pytest.importorskip("distributed")
    port, folder = free_port(), tmp_path_factory.mktemp("cluster")
    address = f"tcp://127.0.0.1:{port}"
    with dask(folder, "scheduler", "--port", str(port)), joining(folder, address, 1) as worker:
        yield address, worker


def test_a_cluster_gives_the_local_results_though_a_worker_dies(cluster, tmp_path):
    (address, survivor), log, draw = cluster, tmp_path / "draws", own_sampler()
    with joining(tmp_path, address, 2) as victim:
        doomed, here = victim.pid, os.getpid()

        def sampler(rng):
            if os.getppid() == doomed:
                with log.open("a") as file:
                    file.write("x")
                if len(log.read_text()) == 5:
                    os.kill(doomed, 9)
            time.sleep(0.005 * (os.getpid() != here))  # so that both workers get a share
            return draw(rng)

        models = {"own": sampler, "beta": "beta"}
        assert results(models, scheduler=address) == results(models, jobs=1)
        assert (victim.poll(), survivor.poll()) == (-9, None)


def test_a_clusters_threads_do_not_share_the_global_generator(cluster):
    def task(index):
        random.seed(index)
        time.sleep(0.01)
        return random.random()

    with Workers(scheduler=cluster[0]) as pool:
        assert pool.map(task, 64, "") == [random.Random(index).random() for index in range(64)]


def test_workers_of_another_version_are_refused(cluster):
    with Workers(scheduler=cluster[0]) as pool:
        pool._client.run(lambda: setattr(gofreport, "__version__", "0.0.1"))
        try:
            with pytest.raises(gofreport.InputError, match=r"a worker has gofreport 0\.0\.1, and"):
                pool.map(abs, 4, "")
        finally:
            pool._client.run(
                lambda ours: setattr(gofreport, "__version__", ours), gofreport.__version__
            )


def test_weights_reach_a_cluster(cluster):
    means = np.full((34, 34), 0.4)
    models = {
        "own": lambda rng: np.triu(rng.poisson(means), 1),
        "rates": gofreport.rates(means),
        "beta": "beta:weights=negbin",
    }
    check = partial(
        gofreport.check, nx.karate_club_graph(), models, 19, folds=2, calibration_test=False
    )
    assert check(scheduler=cluster[0]).results == check(jobs=1).results

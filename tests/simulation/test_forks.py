import os
import signal
import subprocess
import sys
import time

import networkx as nx
import psutil
import pytest

import gofreport
from gofreport.simulation import forks, workers
from gofreport.simulation.workers import Workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are made on Linux only")


@pytest.fixture
def forked(monkeypatch):
    """Forks at once, whatever threads other tests have left. Gives the list of their numbers."""
    made, fork = [], os.fork
    monkeypatch.setattr(workers, "can_fork", lambda: True)
    monkeypatch.setattr(forks, "WORTH_FORKING", 0)
    monkeypatch.setattr(os, "fork", lambda: made.append(fork()) or made[-1])
    return made


def meeting(folder, step, processes=2):
    """A task that dawdles until so many processes have run it."""

    def task(index):
        (folder / str(os.getpid())).touch()
        time.sleep(0.05 * (len(list(folder.iterdir())) < processes))
        return step(index)

    return task


def test_forks_keep_the_order_and_to_the_cores(forked, tmp_path):
    with Workers(3) as pool:
        found = pool.map(meeting(tmp_path, lambda i: (os.getpid(), i), 3), 200, "", threads=True)
    assert [index for _, index in found] == list(range(200))
    assert {process for process, _ in found} == {os.getpid(), *forked}
    assert len(forked) == 2
    assert not any(map(psutil.pid_exists, forked))


@pytest.mark.parametrize("fails", [False, True])
def test_forks_that_end_at_once_are_not_replaced(forked, monkeypatch, fails):
    parent, fork = os.getpid(), os.fork

    def fork_and_lag():
        if child := fork():
            os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        return child

    monkeypatch.setattr(os, "fork", fork_and_lag)
    with Workers(3) as pool:
        found = pool.map(lambda i: i // (not fails or os.getpid() == parent), 30, "", threads=True)
    assert found == list(range(30))
    assert len(forked) == 1 + fails


def test_a_step_gets_the_core_of_the_process_that_waits_for_it(forked, tmp_path):
    task = meeting(tmp_path, lambda _: os.getpid())
    with Workers(2) as pool:
        found = pool.begin(lambda: pool.map(task, 200, "", threads=True))()
    assert len(set(found) - {os.getpid()}) == 2


def test_a_users_code_never_runs_in_a_fork(forked):
    assert Workers(2).begin(os.getpid, threads=False)() == os.getpid()
    assert Workers(2).map(abs, 9, "") == list(range(9))
    assert not forked


@pytest.mark.parametrize(
    "fault", [lambda: os._exit(1), lambda: 1 / 0, lambda: sys.stdin.buffer.raw]
)
def test_what_a_fork_loses_is_done_again(forked, tmp_path, fault):
    parent = os.getpid()
    task = meeting(tmp_path, lambda index: index if os.getpid() == parent else fault())
    with Workers(2) as pool:
        assert pool.map(task, 99, "", threads=True) == list(range(99))
        assert pool.begin(lambda: task(7))() == 7
    assert forked


def test_the_first_failure_is_the_one_reported(forked, tmp_path):
    with Workers(2) as pool, pytest.raises(KeyError, match="20"):
        pool.map(meeting(tmp_path, lambda i: i < 20 or {}[i]), 99, "", threads=True)


def test_a_step_that_nobody_waits_for_ends_with_the_check(forked):
    with Workers(2) as pool:
        pool.begin(lambda: time.sleep(600))
    assert not psutil.pid_exists(*forked)


def test_a_forked_check_gives_the_same_results_and_predictions(forked):
    models = ["er", "dcsbm:by=club", "logit:match=club", "average"]
    one, two = (
        gofreport.check(nx.Graph(nx.karate_club_graph()), models, 19, folds=2, jobs=jobs)
        for jobs in (1, 2)
    )
    assert forked
    assert one.results == two.results
    for name in (each.name for each in one.results.models):
        assert one.predictions(name).equals(two.predictions(name))
        assert one.replicate_statistics(name).equals(two.replicate_statistics(name))


ENDLESS = """
import os, signal, time
from gofreport.simulation.workers import Workers

signal.signal(signal.SIGINT, signal.default_int_handler)
with Workers(2) as pool:
    pool.begin(lambda: (print(os.getpid(), flush=True), time.sleep(600)))()
"""


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_fork_behind(sent):
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.send_signal(sent)
        parent.communicate(timeout=60)  # the pipe ends when every process that holds it has


def test_only_a_fork_that_is_waited_for_shows_its_progress(forked, tmp_path):
    def step():
        hidden = not pool._forks.in_front
        (tmp_path / "looked").touch()
        while not pool._forks.in_front:
            time.sleep(0.01)
        return hidden

    with Workers(2) as pool:
        answer = pool.begin(step)
        while not (tmp_path / "looked").exists():
            time.sleep(0.01)
        assert answer()

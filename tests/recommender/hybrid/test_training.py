"""Training on threads, and on a Dask cluster of two processes on loopback."""

import operator
import os
import signal
import socket
from itertools import count, islice

import pytest
from distributed import Client, LocalCluster

from recommender.algorithms.hybrid.examples import generate_examples
from recsite.engines.cluster import open_block_runner
from recsite.engines.registry import BuildError


def start_local_cluster(worker_count, **options):
    return LocalCluster(
        n_workers=worker_count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", **options
    )


@pytest.fixture(scope="module")
def cluster():
    with start_local_cluster(2) as local_cluster:
        yield local_cluster


@pytest.fixture(params=["threads", pytest.param("cluster", marks=pytest.mark.slow)])
def run_blocks(request):
    use_cluster = request.param == "cluster"
    with open_block_runner(request.getfixturevalue("cluster").scheduler_address if use_cluster else None) as runner:
        yield runner


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr("recsite.engines.cluster.TIMEOUT_SECONDS", 0.5)


def assert_same_model(actual, expected):
    assert actual.model.keys() == expected.model.keys()
    for name, array in expected.model.items():
        assert abs(actual.model[name] - array).max(initial=0) < 1e-3, name


def test_results_are_ordered_and_blocks_are_consumed_lazily(run_blocks):
    assert list(islice(run_blocks(operator.mul, count(), 3), 20)) == list(range(0, 60, 3))


def test_an_exception_in_a_block_propagates_to_the_caller(run_blocks):
    with pytest.raises(ZeroDivisionError):
        list(run_blocks(operator.truediv, [1], 0))


@pytest.mark.slow
def test_threads_and_a_cluster_fit_the_same_model(run_blocks, fit_with_reranker, hybrid_scorer):
    assert_same_model(fit_with_reranker(run_blocks=run_blocks), hybrid_scorer)


@pytest.mark.slow
def test_killing_a_worker_during_training_does_not_change_the_model(cluster, fit_with_reranker, hybrid_scorer):
    with Client(cluster, set_as_default=False) as client:
        pids_to_kill = list(client.run(os.getpid).values())[:1]

    def run_blocks_and_kill_worker(function, blocks, *shared):
        for result in run_blocks(function, blocks, *shared):
            if pids_to_kill and function is generate_examples:
                os.kill(pids_to_kill.pop(), signal.SIGKILL)
            yield result

    with open_block_runner(cluster.scheduler_address) as run_blocks:
        assert_same_model(fit_with_reranker(run_blocks=run_blocks_and_kill_worker), hybrid_scorer)
    assert not pids_to_kill


def test_the_error_for_an_unreachable_scheduler_includes_its_address(short_timeout):
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        with pytest.raises(BuildError, match=address), open_block_runner(address):
            pass


def test_losing_the_last_worker_raises_instead_of_blocking(short_timeout):
    with (
        start_local_cluster(1, processes=False, protocol="tcp") as cluster,
        open_block_runner(cluster.scheduler_address) as run_blocks,
    ):
        cluster.sync(cluster.workers[0].close)
        with pytest.raises(BuildError, match="no workers"):
            list(run_blocks(operator.neg, [1]))

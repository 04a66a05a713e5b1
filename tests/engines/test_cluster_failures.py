"""Failures of a Dask cluster on loopback."""

import operator
import os
import time

import dask
import pytest
from distributed import LocalCluster

from recsite.engines.cluster import open_block_runner
from recsite.engines.registry import BuildError

CLUSTER_OPTIONS = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.mark.slow
def test_a_block_that_kills_its_workers_is_a_build_error():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(**CLUSTER_OPTIONS) as cluster,
        pytest.raises(BuildError, match="workers kept dying"),
        open_block_runner(cluster.scheduler_address) as runner,
    ):
        list(runner(os._exit, [1]))


@pytest.mark.parametrize("is_block_running", [False, True])
@pytest.mark.slow
def test_losing_the_scheduler_is_a_build_error(monkeypatch, is_block_running):
    monkeypatch.setattr("recsite.engines.cluster.TIMEOUT_SECONDS", 2)

    def run_across_shutdown(runner, cluster):
        results = runner(time.sleep, [0, 1, 1]) if is_block_running else runner(operator.neg, [1])
        if is_block_running:
            next(results)
        cluster.sync(cluster.scheduler.close)
        list(results)

    with (
        LocalCluster(processes=False, protocol="tcp", **CLUSTER_OPTIONS) as cluster,
        pytest.raises(BuildError, match=r"the Dask scheduler at .* disconnected"),
        open_block_runner(cluster.scheduler_address) as runner,
    ):
        run_across_shutdown(runner, cluster)

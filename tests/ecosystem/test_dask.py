"""`--scheduler`, on a cluster of real processes that listen on loopback only."""

import os
import socket
import sys
import threading

import dask
import psutil
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import mbtag as library
from mbtag.api.out_dir import FolderJob
from mbtag.api.tag import Options
from mbtag.base.dask import ClusterError, on_cluster, spread
from mbtag.discovery import text as raw_text


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler serves its health page.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
        sockets = [one for process in processes for one in process.net_connections()]
        assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
        yield client


def n_tasks_run(cluster):
    def count(dask_scheduler):
        prefixes = dask_scheduler.task_prefixes
        return prefixes["mbtag"].state_counts["memory"] if "mbtag" in prefixes else 0

    return cluster.run_on_scheduler(count)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_files_are_the_same_though_a_worker_dies(mbtag, cluster, model, data, tmp_path):
    class DiesOnce(WorkerPlugin):
        """The first worker to begin an output is killed in the middle of writing it."""

        def setup(self, worker):
            from mbtag.api import tag as tagging

            def tag_files(*arguments, original=tagging.tag_files):
                for piece in original(*arguments):
                    yield piece
                    try:
                        (tmp_path / "died").touch(exist_ok=False)
                    except OSError:
                        continue
                    os._exit(9)

            tagging.tag_files = tag_files

    cluster.register_plugin(DiesOnce())
    (tmp_path / "in").mkdir()
    for i in range(6):
        (tmp_path / f"in/{i}.conllu").write_bytes((data / "test.conllu").read_bytes() * (i + 1))
    (tmp_path / "in/bad.txt").write_bytes(b"\xfe")
    command = "tag", model, "in", "--confidence", "--out-dir"
    mbtag(*command, "here", cwd=tmp_path, status=1)
    address = cluster.scheduler.address
    result = mbtag(*command, "there", "--scheduler", address, cwd=tmp_path, status=1)
    assert "bad.txt:1" in result.stderr and (tmp_path / "died").exists()
    assert len(contents(tmp_path / "there")) == 7
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_discovery_counts_on_the_cluster(mbtag, cluster, data, tmp_path, monkeypatch):
    text, address = data / "train.conllu", cluster.scheduler.address
    expected, before = library.discover("pos", text, classes=6).to_bytes(), n_tasks_run(cluster)
    mbtag("discover", "pos", text, "--classes", 6, "--scheduler", address, "-o", tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == expected
    whole = n_tasks_run(cluster) - before
    monkeypatch.setattr(raw_text, "_BATCH_TOKENS", 100)
    assert library.discover("pos", text, classes=6, scheduler=address).to_bytes() == expected
    assert n_tasks_run(cluster) - before > 5 * whole > 0


def test_a_worker_that_lacks_mbtag_is_named(cluster):
    def hide():
        sys.hidden = sys.modules.pop("mbtag.base.version", None)
        sys.modules["mbtag.base.version"] = None

    def restore():
        del sys.modules["mbtag.base.version"]
        sys.modules.update({"mbtag.base.version": sys.hidden} if sys.hidden else {})

    worker = min(cluster.nthreads())
    cluster.run(hide, workers=[worker])
    try:
        with (
            pytest.raises(ClusterError, match=f"{worker} cannot import mbtag"),
            on_cluster(cluster.scheduler.address),
        ):
            list(spread(abs, [1]))
    finally:
        cluster.run(restore, workers=[worker])


def test_a_worker_that_cannot_see_the_input_says_so(cluster, tagger, tmp_path):
    (tmp_path / "a.txt").write_text("The owl sleeps .\n")
    job = FolderJob(tagger.model, [tmp_path / "a.txt"], tmp_path / "out", Options())
    (tmp_path / "a.txt").unlink()
    [fault] = job.run(cluster.scheduler.address)
    assert "a worker cannot see" in fault


def test_no_scheduler():
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ClusterError, match="cannot reach"), on_cluster(address):
            pass


def test_a_lost_scheduler_is_one_message(capfd):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
        ) as idle,
        pytest.raises(ClusterError, match="went away"),
        on_cluster(idle.scheduler_address),
    ):
        threading.Timer(0.3, idle.close).start()
        list(spread(abs, [1]))
    messages = capfd.readouterr().err
    assert "waiting for a worker" in messages and "Traceback" not in messages

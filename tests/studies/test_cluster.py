import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

import itemkey as ik
from itemkey.studies import schedule
from tests.studies.designs import assert_same, run

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler and its client, and a way to add workers, all on this machine."""
    monkeypatch.setattr(schedule, "LARGEST_BLOCK", 200)
    shared = ["--scheduler-file", str(tmp_path / "scheduler.json"), "--host", "127.0.0.1"]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *shared]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        yield SimpleNamespace(
            scheduler=start("scheduler", "--port", "0"),
            client=stack.enter_context(Client(scheduler_file=shared[1], timeout=60)),
            add_worker=lambda: start("worker", "--nthreads", "1", "--no-nanny"),
        )


def once_under_way(action):
    """For `progress`."""
    actions = [action]
    return lambda done, total: actions and done > total / 3 and actions.pop()()


def test_a_lost_worker_loses_no_replication(cluster):
    workers, client = [cluster.add_worker() for _ in range(2)], cluster.client
    client.wait_for_workers(2, timeout=60)
    assert_same(run(3000, executor=client, progress=once_under_way(workers[0].kill)), run(3000))
    assert workers[0].poll() is not None
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins)).popitem()[1]
    assert not any("itemkey" in name for name in plugins)


def test_a_study_goes_on_after_a_restart(cluster):
    def restart():
        cluster.client.restart(wait_for_workers=False)
        cluster.add_worker()

    first = cluster.add_worker()
    assert_same(run(3000, executor=cluster.client, progress=once_under_way(restart)), run(3000))
    assert first.wait(60) is not None


def test_a_lost_scheduler_is_one_line_and_keeps_the_checkpoint(cluster, tmp_path):
    cluster.add_worker()
    command = [sys.executable, "-m", "itemkey", "simulate", "synthetic:interests", "-k", "5"]
    command += ["--builders", "top", "--estimates", "mosier", "--replications", "1000000000"]
    command += ["--scheduler", cluster.client.scheduler.address, "--checkpoint", "work"]
    command += ["--records", "all.parquet"]
    cluster.client.close()
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as child:
        while not list(tmp_path.glob("work/cell*")) and child.poll() is None:
            time.sleep(0.05)
        cluster.scheduler.kill()
        (line,) = child.communicate(timeout=120)[1].splitlines()
    assert line.startswith("itemkey: the Dask scheduler was lost")
    assert child.returncode == 1
    assert len(ik.read_checkpoint(tmp_path / "work"))


def test_workers_draw_the_same_people_from_a_model(cluster):
    cluster.add_worker()
    model = {"X": ik.synthetic.RatingModel(20), "y": None}
    assert_same(run(20, executor=cluster.client, **model), run(20, **model))

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.studies.designs import assert_same, run

ROOT = Path(__file__).parents[2]


def estimates(n_jobs=2):
    return list(run(2000, n_jobs=n_jobs).records["estimate"])


def test_a_thread_pool_gives_the_same_bits():
    with ThreadPoolExecutor(3) as pool:
        assert_same(run(2000, executor=pool), run(2000))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_children_work_after_the_parent_has_used_its_threads(start):
    expected = run(2000, n_jobs=2)
    with ProcessPoolExecutor(2, multiprocessing.get_context(start)) as pool:
        assert pool.submit(estimates).result(60) == list(expected.records["estimate"])
        assert_same(run(2000, executor=pool), expected)


def test_several_threads_may_call_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(estimates, [1, 2, 3, 2])) == [estimates()] * 4


INTERRUPTED = """
import os, signal, threading, itemkey as ik
from tests.samples import ratings
X, y = ratings(3000, 300)
calls = [
    lambda: ik.simulate_validity(ik.ItemSelector(), X, y, sample_sizes=[999], n_replications=10**6),
    lambda: ik.estimate_validity(ik.ItemSelector(9, "staged"), X, y, "darlington", n_repeats=10**6),
    lambda: ik.estimate_validity(ik.OptionWeighter("biserial", n_iter=9999), X, y, "loo"),
    lambda: ik.OptionWeighter(n_iter=9999).fit(X[:, :9].repeat(99, axis=0)),
    lambda: ik.permutation_test(ik.ItemSelector(), X, y, n_permutations=10**6),
]
ik.ItemSelector, ik.OptionWeighter, ik.simulate_validity, ik.permutation_test
for call in calls:
    # The timer could not fire if the call held the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print(len(ik.ItemSelector(4, "staged").fit(X, y).key_.items))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_endless_calls_and_leaves_the_interpreter_usable():
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.stdout.split(), done.stderr) == (["4"] * 5, "")


ENDLESS = """
import os, time, itemkey as ik
from tests.samples import ratings
here = os.getpid()
def builder(X, y):
    if os.getpid() != here:
        print("working", flush=True)
        time.sleep(600)
    time.sleep(0.01)
    return lambda X: X[:, 0]
ik.simulate_validity(builder, *ratings(300, 9), sample_sizes=[50], n_replications=10**6, n_jobs=2)
"""


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_study_that_is_ended_leaves_no_process_and_no_file(end, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as study:
        assert study.stdout.readline() == "working\n"
        getattr(study, end)()
        # Its output stays open for as long as any process that it started lives.
        assert study.communicate(timeout=60) == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_shows_in_a_terminal_and_not_in_a_pipe(terminal, capsys, monkeypatch):
    monkeypatch.setattr("itemkey.studies.progress.DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    run()
    assert ("replications" in capsys.readouterr().err) == terminal

"""Both races under pytest-benchmark, for keeping and comparing runs: pytest benches"""

import sys
from functools import cache

import pytest

from benches import scaling
from benches.cases import CASES
from benches.everyday import EVERYDAY

JOBS = CASES | EVERYDAY


@cache
def checked(name):
    case = JOBS[name]()
    case.check()
    return case


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("name", JOBS)
def test_speed(benchmark, name, place):
    calls = list(checked(name).calls.items())
    if place >= len(calls):
        pytest.skip("no further rival does this job")
    benchmark.group, (benchmark.name, call) = name, calls[place]
    benchmark(call)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_memory(benchmark, capsys):
    benchmark.group = "a million people, with making the data"
    benchmark.extra_info["measured"] = found = benchmark.pedantic(scaling.largest)
    with capsys.disabled():
        print(f"\n{found}")

"""The race under pytest-benchmark, for keeping and comparing runs: pytest benches"""

from functools import cache

import pytest

from benches.cases import CASES


@cache
def checked(name):
    case = CASES[name]()
    case.check()
    return case


@pytest.mark.parametrize("rival", ["itemkey", "tuned", "plain", "other"])
@pytest.mark.parametrize("name", CASES)
def test_speed(benchmark, name, rival):
    calls = checked(name).calls
    if rival == "other":
        rival = next(iter(calls.keys() - {"itemkey", "tuned", "plain"}), rival)
    if rival not in calls:
        pytest.skip("no such rival does this job")
    benchmark.group, benchmark.name = name, rival
    benchmark(calls[rival])

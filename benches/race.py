"""How many times faster itemkey is than each rival: python -m benches.race [PART OF A NAME]

There are two races, each with its own mean: one on clean arrays, and one on everyday calls.
Last come the memory and the wait after Ctrl-C for a million people, alone if the name is "memory".
"""

import platform
import statistics
import sys
from collections.abc import Callable, Mapping

import itemkey as ik
from benches import scaling
from benches.cases import CASES, Case
from benches.everyday import EVERYDAY, Race
from benches.timing import best_times
from itemkey import _core


def race(title: str, cases: Mapping[str, Callable[[], Case | Race]], parts: list[str]) -> None:
    wanted = [name for name in cases if not parts or any(part in name for part in parts)]
    if wanted:
        print(f"\n{title:44}{'ms':>9}{'tuned NumPy':>13}{'plain NumPy':>13}  others")
    over_tuned = []
    for name in wanted:
        case = cases[name]()
        case.check()
        times = best_times(case.calls)
        ours = times.pop("itemkey")
        over_tuned += [times["tuned"] / ours] if "tuned" in times else []
        ratios = {
            rival: f"{time / ours:,.{(time < 100 * ours) + (time < ours)}f}x"
            for rival, time in times.items()
        }
        row = (
            f"{name:44}{ours * 1e3:9.3f}{ratios.pop('tuned', ''):>13}{ratios.pop('plain', ''):>13}"
        )
        print(row, *(f" {rival} {ratio}" for rival, ratio in ratios.items()), flush=True)
    if over_tuned:
        print(f"\n{statistics.geometric_mean(over_tuned):.1f}x tuned NumPy (geometric mean)")


def main(parts: list[str]) -> None:
    print(f"{platform.machine()}, {ik.VECTOR_LEVEL} kernels, threads: {_core.threads(None)}")
    race("Clean arrays", CASES, parts)
    race("Everyday calls", EVERYDAY, parts)
    if sys.platform == "linux" and (not parts or "memory" in parts):
        print(f"\n{scaling.largest()}")


if __name__ == "__main__":
    main(sys.argv[1:])

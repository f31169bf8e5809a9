from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.uint32]
_Bytes: TypeAlias = NDArray[np.uint8]
_Scale: TypeAlias = tuple[float, float]
_Line: TypeAlias = tuple[float, float, float]
_Link: TypeAlias = tuple[float, float, float]
_Linear: TypeAlias = tuple[float, float, float, _Scale | None]
_Weighted: TypeAlias = tuple[Sequence[float], Sequence[float], float]
# Settings, plans and blocks are records, read by attribute.
_Fields: TypeAlias = object

__all__ = [
    "CODES",
    "LONGEST_SEARCHED",
    "MOST_ITEMS",
    "MOST_PEOPLE",
    "REACH",
    "TALLY_BITS",
    "VECTOR_LEVEL",
    "Builder",
    "Choices",
    "Consistency",
    "Covariances",
    "Forms",
    "Key",
    "Model",
    "Packed",
    "ResponseError",
    "__version__",
    "analyze_items",
    "as_bytes",
    "compare_groups",
    "cross_reliability",
    "decode",
    "draw",
    "effective_length",
    "estimate",
    "extent",
    "fold_scores",
    "halves",
    "mean_and_sd",
    "number_letters",
    "permuted_estimates",
    "power_sums",
    "prorate",
    "recode",
    "reliability_limits",
    "reliability_study",
    "row_hashes",
    "shorten",
    "smallest_part",
    "threads",
    "validity",
    "validity_limits",
    "validity_study",
]
__version__: str
CODES: list[float]
REACH: int
MOST_PEOPLE: int
MOST_ITEMS: int
LONGEST_SEARCHED: int
TALLY_BITS: int
VECTOR_LEVEL: str

class ResponseError(ValueError): ...

@final
class Packed:
    def __new__(
        cls, values: NDArray[Any], blanks: Sequence[float], borrow: bool, n_jobs: int | None
    ) -> Packed: ...
    @property
    def plain_scale(self) -> tuple[_Scale, list[int]] | None: ...
    @property
    def answered(self) -> _Rows | None: ...
    def answered_without(self, items: Sequence[int]) -> _Rows | None: ...
    def scales_differ(self, ignored: Sequence[int]) -> bool: ...
    def spans(self) -> _Floats: ...
    def counts(self, items: Sequence[int]) -> _Rows: ...
    def correlations(self, out: _Floats) -> bool: ...
    def following(self, y: _Floats) -> list[int]: ...
    def copies(self) -> list[tuple[int, int]]: ...
    def choices(self, n_jobs: int | None) -> Choices | None: ...

@final
class Choices:
    @property
    def origin(self) -> int: ...
    @property
    def seen(self) -> list[int]: ...
    @property
    def n_answering(self) -> int: ...
    def loadings(
        self, options: Sequence[Sequence[int]], directions: Sequence[int]
    ) -> list[float]: ...

@final
class Consistency:
    @property
    def split_half(self) -> float: ...
    @property
    def alpha(self) -> float: ...
    @property
    def omega(self) -> float: ...
    @property
    def sem(self) -> float: ...
    @property
    def variance(self) -> float: ...
    @property
    def testlets(self) -> list[list[int]]: ...

@final
class Key:
    def __new__(cls, rules: Sequence[_Linear | _Weighted]) -> Key: ...
    def within(self, ranges: Mapping[int, tuple[float, float, bool, bool]]) -> Key: ...
    def rules(self) -> list[_Linear | _Weighted]: ...
    def totals(
        self, values: NDArray[Any], blanks: Sequence[float], columns: Sequence[int]
    ) -> tuple[_Floats, _Rows, int]: ...
    def item_scores(
        self,
        values: NDArray[Any],
        blanks: Sequence[float],
        columns: Sequence[int],
        extra: _Floats | None,
        sizes: Sequence[float],
        out: _Floats,
    ) -> None: ...
    def blank_sizes(
        self,
        values: NDArray[Any],
        blanks: Sequence[float],
        columns: Sequence[int],
        sizes: Sequence[float],
    ) -> _Floats: ...
    def mean_filled(
        self, values: NDArray[Any], blanks: Sequence[float], columns: Sequence[int]
    ) -> Key: ...
    def reliability(
        self,
        values: NDArray[Any],
        blanks: Sequence[float],
        columns: Sequence[int],
        used: NDArray[np.bool_],
        division: _Fields,
    ) -> Consistency: ...

@final
class Model:
    @staticmethod
    def ratings(
        loadings: _Floats,
        parameters: _Floats,
        are_continuous: bool,
        blank_rate: float,
        weights: _Floats,
        intercept: float,
        noise: float,
    ) -> Model: ...
    @staticmethod
    def exam(
        slopes: _Floats,
        intercepts: _Floats,
        n_topics: int,
        testlet_size: int,
        loadings: Sequence[float],
        omitting: Sequence[float],
        validity: float,
    ) -> Model: ...
    @property
    def n_items(self) -> int: ...
    def draw(
        self, n_people: int, seed: tuple[int, int, int], n_jobs: int | None
    ) -> tuple[NDArray[Any], _Floats]: ...

@final
class Covariances:
    def __new__(
        cls, items: Sequence[int], between: _Floats, with_criterion: _Floats
    ) -> Covariances: ...

@final
class Forms:
    def __new__(cls, shown: NDArray[np.bool_]) -> Forms: ...
    @property
    def taken(self) -> _Rows: ...
    def equate(
        self, key: Key, links: Sequence[_Link], counted: Sequence[bool], totals: _Floats
    ) -> tuple[_Floats, _Floats]: ...

@final
class Builder:
    @staticmethod
    def selector(ratings: Packed, y: _Floats, settings: _Fields) -> Builder: ...
    @staticmethod
    def weighter(
        choices: Choices,
        options: Sequence[Sequence[int]],
        right: Sequence[int],
        n_offered: Sequence[int],
        directions: Sequence[int],
        y: _Floats | None,
        settings: _Fields,
    ) -> Builder: ...
    @staticmethod
    def foreign(
        build: Callable[[_Rows, _Floats | None], Callable[[_Rows, list[int] | None], _Floats]],
        y: _Floats | None,
    ) -> Builder: ...
    def varying(self) -> list[bool]: ...
    def select(
        self, scales: tuple[int, _Scale] | list[_Scale | None]
    ) -> list[tuple[list[int], Key, _Line]]: ...
    def weigh(
        self, options: Sequence[Sequence[float]]
    ) -> tuple[
        list[int], Key, list[int], list[float], _Line | None, list[_Link], list[list[int]] | None
    ]: ...

def halves(division: _Fields, n_items: int) -> list[list[int]]: ...
def analyze_items(
    key: Key,
    sheet: tuple[NDArray[Any], Sequence[float], Sequence[int]],
    options: tuple[Key, Sequence[int]],
    rows: _Rows,
    forms: tuple[Forms, Sequence[_Link]] | None,
) -> tuple[float, list[_Floats]]: ...
def compare_groups(
    key: Key,
    sheet: tuple[NDArray[Any], Sequence[float], Sequence[int]],
    forms: tuple[Forms, Sequence[_Link]] | None,
    keyed: bool,
    pairs: Sequence[tuple[_Rows, _Rows]],
) -> _Floats: ...
def shorten(
    covariances: _Floats, goal: str, length: int, forced: Sequence[int], free: Sequence[int]
) -> list[int]: ...
def threads(n_jobs: int | None) -> int: ...
def decode(data: bytes) -> tuple[str, str]: ...
def extent(values: _Floats) -> tuple[float, float, int]: ...
def as_bytes(values: NDArray[Any], blanks: Sequence[float], out: NDArray[np.uint8]) -> bool: ...
def mean_and_sd(values: _Floats) -> tuple[float, float]: ...
def number_letters(
    runs: Sequence[tuple[NDArray[np.int64], _Bytes, tuple[_Bytes, int] | None]], out: _Bytes
) -> bytes | None: ...
def prorate(scale: Sequence[float], answered: _Rows, sums: _Floats, blanks: _Floats) -> None: ...
def recode(codes: NDArray[np.uint8], lookup: bytes) -> None: ...
def row_hashes(values: NDArray[Any], blanks: Sequence[float]) -> NDArray[np.uint64]: ...
def estimate(
    builder: Builder, plan: _Fields, splitting: _Fields, n_jobs: int | None
) -> tuple[
    float | None, float, list[float] | None, tuple[bool, int, list[float], _Floats] | None
]: ...
def fold_scores(
    builder: Builder, splitting: _Fields, n_jobs: int | None
) -> list[tuple[_Floats, NDArray[np.bool_]]]: ...
def permuted_estimates(
    builder: Builder, plan: _Fields, splitting: _Fields, n_permutations: int, n_jobs: int | None
) -> _Floats: ...
def cross_reliability(
    builder: Builder,
    people: _Rows,
    division: _Fields,
    plan: _Fields,
    splitting: _Fields,
    n_jobs: int | None,
) -> tuple[float, float, float, list[float], list[list[int]]]: ...
def validity_study(
    builder: Builder, settings: _Fields, block: _Fields, n_jobs: int | None
) -> _Floats: ...
def reliability_study(
    builder: Builder,
    people: _Rows,
    division: _Fields,
    n_folds: int,
    block: _Fields,
    n_jobs: int | None,
) -> _Floats: ...
def draw(people: _Rows, n_samples: int, seed: int, sample_size: int, replication: int) -> _Rows: ...
def validity(scores: _Floats, y: _Floats) -> float: ...
def effective_length(reliability: float, baseline: float) -> float: ...
def validity_limits(
    spread: list[float], quantile: float, estimate: float | None
) -> tuple[float, float]: ...
def reliability_limits(spread: list[float], quantile: float) -> tuple[float, float]: ...
def smallest_part(parts: _Rows, n_parts: int) -> tuple[int, int, int]: ...
def power_sums(values: _Floats) -> tuple[int, list[int]]: ...

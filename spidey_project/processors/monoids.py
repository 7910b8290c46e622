"""Monoids: how the values of many pages become one result."""

import operator
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, product
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Monoid(Generic[T]):
    """An associative `combine` and a factory for its neutral value. It need not be commutative.

    `bulk`, if given, combines any number of values at once, and is used in place of `combine`.
    """

    identity: Callable[[], T]
    combine: Callable[[T, T], T]
    bulk: Callable[[Iterable[T]], T] | None = None

    def __post_init__(self) -> None:
        if not callable(self.identity):
            raise TypeError("a Monoid's identity is a factory, such as `list` or `lambda: 0`")

    def fold(self, values: Iterable[T]) -> T:
        """Combine `values` in order."""
        if self.bulk:
            return self.bulk(values)
        # Merging equal-sized runs, as a binary counter carries, keeps a `combine` that copies its
        # arguments (`list + list`) at n log n. From left to right it would be quadratic.
        runs: list[T] = []
        for count, value in enumerate(values, 1):
            while count % 2 == 0:
                value = self.combine(runs.pop(), value)
                count //= 2
            runs.append(value)
        total = self.identity()
        for run in runs:
            total = self.combine(total, run)
        return total


def check_monoid_laws(monoid: Monoid[T], samples: Iterable[T]) -> None:
    """Raise AssertionError, naming the values, if `monoid` breaks a law on any of `samples`."""
    values = list(samples)
    if not values:
        raise ValueError("check_monoid_laws needs at least one sample")

    def combine(left: T, right: T) -> T:
        return monoid.combine(deepcopy(left), deepcopy(right))

    def require(law: str, left: T, right: T, *given: T) -> None:
        if left != right:
            raise AssertionError(f"{law} fails for {', '.join(map(repr, given))}: {left!r} != {right!r}")

    for a in values:
        require("left identity", combine(monoid.identity(), a), a, a)
        require("right identity", combine(a, monoid.identity()), a, a)
    require("folding nothing", monoid.fold([]), monoid.identity())
    for a, b, c in product(values, repeat=3):
        expected = combine(combine(a, b), c)
        require("associativity", expected, combine(a, combine(b, c)), a, b, c)
        require("the bulk fold", monoid.fold(map(deepcopy, (a, b, c))), expected, a, b, c)


def list_monoid() -> Monoid[list[T]]:
    return Monoid(identity=list, combine=operator.add, bulk=lambda lists: list(chain.from_iterable(lists)))

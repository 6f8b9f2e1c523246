"""The models that `test_contract.py` exercises. Each module here has the `CASES` of one family."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules


@dataclass(frozen=True)
class Case:
    """How to exercise one kind of model."""

    kind: str
    train: Callable  # (seed, threads) -> a tiny model
    inputs: list
    empty: object  # the input that holds nothing
    one: Callable  # (model, input) -> its result, as JSON values
    many: Callable  # (model, inputs, threads) -> a list of the same
    score: Callable  # (model, input) -> the number that its explanation must come to


def all_cases():
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    return {name: case for module in modules for name, case in module.CASES.items()}

"""A process that does the work, so that a fit that hangs or crashes costs only its own row."""

from __future__ import annotations

import multiprocessing
import os
import warnings
from collections.abc import Callable
from typing import Any


def prepare(environment: dict[str, str], variant: str | None) -> None:
    os.environ.update(environment)  # Before NumPy and polars are imported, which read it once.
    if variant:
        from purefit.fast import library

        library.c.use(variant)


def quietly(function: Callable[..., Any], *arguments: Any) -> Any:
    warnings.simplefilter("ignore")  # Only now, as statsmodels adds its own filters on import.
    return function(*arguments)


class Worker:
    def __init__(self, environment: dict[str, str], variant: str | None = None) -> None:
        self.settings = environment, variant
        self.start()

    def start(self) -> None:
        self.pool = multiprocessing.get_context("spawn").Pool(1, prepare, self.settings)

    def call(self, limit: float, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self.pool.apply_async(quietly, (function, *arguments)).get(limit)
        except multiprocessing.TimeoutError:
            self.pool.terminate()
            self.start()
            raise TimeoutError(f"no answer in {limit:g} s") from None

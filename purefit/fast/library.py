"""Load the extension, or raise an ImportError that says why it is missing."""

from __future__ import annotations

import os
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)


def why_not_built() -> str:
    note = os.path.join(FOLDER, "build-failure.txt")
    if not os.path.isfile(note):
        return 'it is not built in this copy of purefit; pip install ".[fast]" builds it'
    with open(note, encoding="utf-8") as file:
        return (
            f"it failed to compile when purefit was installed ({file.read()}). Install a C compiler "
            'and the Python headers, then pip install --no-cache-dir --force-reinstall ".[fast]"'
        )


def load() -> Any:
    # Look in this folder alone. An ordinary import could find another copy's kernel.
    spec = PathFinder.find_spec(f"{__package__}._purefit_kernel", [FOLDER])
    if spec is None or spec.loader is None:
        raise ImportError(why_not_built())
    try:
        return spec.loader.create_module(spec)
    except ImportError as error:
        if error.name != "_cffi_backend":
            raise ImportError(f"it is built, but does not load: {error}") from error
        raise ImportError('it is built, but cffi is not installed: pip install ".[fast]"') from None


module = load()
ffi, lib = module.ffi, module.lib

#: The kernels for each instruction set that this processor has, fastest first.
VARIANTS: dict[str, Any] = {}
while found := lib.pf_variant(len(VARIANTS)):
    VARIANTS[ffi.string(found.name).decode()] = found


class Kernels:
    """The C functions in use, as attributes."""

    def use(self, variant: str) -> None:
        table = VARIANTS[variant]
        self.__dict__ = {name: getattr(table, name) for name in dir(table)}

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


c = Kernels()
c.use(next(iter(VARIANTS)))


def variant() -> str:
    return str(ffi.string(c.name), "ascii")

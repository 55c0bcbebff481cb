"""Load the extension, or raise an ImportError that says why it is missing."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)
NAME = "_purefit_kernel"


def why_not_built() -> str:
    note = os.path.join(FOLDER, "build-failure.txt")  # setup.py writes it.
    if not os.path.isdir(FOLDER):
        return "Python cannot load compiled code from a zip file"
    if not os.path.isfile(note):
        return 'it is not built in this copy of purefit; pip install ".[fast]" builds it'
    with open(note, encoding="utf-8") as file:
        return (
            f"it was left out when purefit was installed ({file.read()}). Once that is mended, "
            'pip install --no-cache-dir --force-reinstall ".[fast]" builds it'
        )


def load() -> Any:
    # Look in this folder alone. An ordinary import could find another copy's kernel.
    spec = PathFinder.find_spec(f"{__package__}.{NAME}", [FOLDER])
    if spec is None or spec.loader is None:
        raise ImportError(why_not_built())
    try:
        return spec.loader.create_module(spec)
    except ImportError as error:
        if error.name != "_cffi_backend":
            raise ImportError(f"it is built, but does not load: {error}") from error
        raise ImportError('it is built, but cffi is not installed: pip install ".[fast]"') from None
    finally:
        for shared in (NAME, f"{NAME}.lib"):  # cffi lists every copy's kernel under these names.
            sys.modules.pop(shared, None)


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

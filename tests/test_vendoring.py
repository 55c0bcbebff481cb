"""A copy of the folder works wherever it is put, and disturbs nothing. See docs/vendoring.md."""

import ast
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import purefit
from purefit.exporting.textbook import one_file

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = Path(purefit.__file__).parent
NAME = "host.vendor.fitting"
ENGEL = ROOT / "examples" / "engel.csv"

MANUAL = (ROOT / "docs" / "vendoring.md").read_text(encoding="utf-8")
TABLE = MANUAL.partition("| Delete | You lose |")[2].partition("\n\n")[0]
DELETABLE = [re.findall("`(.+?)`", cell) for cell in re.findall(r"^\| (`.+?) \|", TABLE, re.M)]


def vendor(folder, name=NAME):
    """Copy the package, with its kernel if it has one, to be imported under this name."""
    copy = folder.joinpath(*name.split("."))
    shutil.copytree(PACKAGE, copy)
    for parent in copy.relative_to(folder).parents:
        if parent.name:
            (folder / parent / "__init__.py").touch()
    return copy


def run(code, *paths, flags=()):
    """The `result` of the code, in a Python that has the standard library and these paths."""
    paths = [*map(str, paths), str(ROOT / "tests" / "install")]
    program = f"import sys\nsys.path[:0] = {paths!r}\n{textwrap.dedent(code)}\n"
    program += "import json\nprint(json.dumps(result))"
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-W", "error", *flags, "-c", program],
        env={key: value for key, value in os.environ.items() if not key.startswith("PUREFIT_")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def exercise(*paths, name=NAME, storage=True, flags=()):
    """Fit, summarise, store and pickle every model. Returns the backend and the copy's folder."""
    code = f"import every_model; result = every_model.exercise({name!r}, {storage})"
    result = run(code, *paths, flags=flags)
    return result["backend"], Path(result["file"]).parent


def command(path, *arguments):
    """What `python -m` prints."""
    code = f"""
        import contextlib, io, runpy
        sys.argv[1:] = {list(map(str, arguments))!r}
        with contextlib.redirect_stdout(io.StringIO()) as out:
            try:
                runpy.run_module({NAME!r}, run_name="__main__")
            except SystemExit as stop:
                assert not stop.code
        result = out.getvalue()
    """
    return run(code, path)


def check_command_line(path):
    fit = json.loads(command(path, "fit", ENGEL, "--json"))
    assert fit["coefficients"] == {"income": pytest.approx(0.4851784, abs=1e-7)}


def newly_loaded(code, path):
    return run(f"old = set(sys.modules)\n{code}\nresult = sorted(set(sys.modules) - old)", path)


@pytest.fixture
def cffi(tmp_path_factory):
    """A folder with the part of cffi that loads a kernel, if that is installed, and no more."""
    folder, spec = tmp_path_factory.mktemp("cffi"), importlib.util.find_spec("_cffi_backend")
    if spec and spec.has_location:  # PyPy has it built in.
        (folder / Path(spec.origin).name).symlink_to(spec.origin)
    return folder


@pytest.mark.parametrize("name", ["purefit", "other_name", NAME])
def test_a_copy_works_under_any_name(tmp_path, name):
    copy = vendor(tmp_path, name)
    assert exercise(tmp_path, name=name)[1] == copy


def test_a_copy_has_the_command_line(tmp_path):
    vendor(tmp_path)
    check_command_line(tmp_path)


def test_a_copy_works_from_a_zip(tmp_path):
    vendor(tmp_path / "tree")
    archive = Path(shutil.make_archive(str(tmp_path / "app"), "zip", tmp_path / "tree"))
    shutil.rmtree(tmp_path / "tree")
    assert exercise(archive) == ("python", archive.joinpath(*NAME.split(".")))
    check_command_line(archive)
    assert "from a zip file" in command(archive, "info")
    assert command(archive, "source") == one_file()


def test_a_copy_works_from_a_read_only_directory(tmp_path):
    def contents():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    copy, before = vendor(tmp_path), contents()
    for path in before:
        path.chmod(0o555)
    # Permissions do not bind root. Then keep Python from writing, and see that purefit does not.
    flags = ["-B"] if os.access(copy, os.W_OK) else []
    try:
        assert exercise(tmp_path, flags=flags)[1] == copy
        assert contents() == before
    finally:
        for path in before:
            path.chmod(0o755)


@pytest.mark.kernel
def test_a_copy_takes_its_kernel_along(tmp_path, cffi):
    copy = vendor(tmp_path)
    assert exercise(tmp_path, cffi) == ("c", copy)


@pytest.mark.kernel
def test_a_kernel_for_another_platform_is_passed_over(tmp_path, cffi):
    copy = vendor(tmp_path)
    for kernel in copy.glob("fast/_purefit_kernel.*"):
        kernel.write_bytes(b"not for this machine")
    assert exercise(tmp_path, cffi) == ("python", copy)
    assert "does not load" in command(tmp_path, "info")


@pytest.mark.kernel
@pytest.mark.parametrize("names", [["purefit", NAME], [NAME, "purefit"]])
def test_two_copies_each_use_their_own_kernel(tmp_path, cffi, names):
    copies = [vendor(tmp_path, name) for name in names]
    with open(copies[0] / "__init__.py", "a") as file:
        file.write('__version__ = "another"\n')
    code = f"""
        from importlib import import_module
        from every_model import exercise
        names = {names!r}
        backends = [exercise(name)["backend"] for name in names * 2]
        a, b = map(import_module, names)
        libraries = [import_module(name + ".fast.library") for name in names]
        tables = [int(x.ffi.cast("uintptr_t", x.lib.pf_variant(0))) for x in libraries]
        with a.use_backend("python"):
            chosen = [a.backend(), b.backend()]
        result = {{
            "backends": backends,
            "chosen": chosen,
            "versions": [a.__version__, b.__version__],
            "kernels": [x.module.__file__ for x in libraries],
            "distinct": tables[0] != tables[1] and a.Ridge is not b.Ridge,
            "shared names": [name for name in sys.modules if name.startswith("_purefit")],
        }}
    """
    result = run(code, tmp_path, cffi)
    assert [Path(kernel).parents[1] for kernel in result.pop("kernels")] == copies
    assert result == {
        "backends": ["c"] * 4,
        "chosen": ["python", "c"],
        "versions": ["another", purefit.__version__],
        "distinct": True,
        "shared names": [],
    }


@pytest.mark.kernel
def test_a_copy_without_a_kernel_does_not_borrow_one(tmp_path, cffi):
    vendor(tmp_path, "purefit")
    for kernel in vendor(tmp_path).glob("fast/_purefit_kernel.*"):
        kernel.unlink()
    code = f"import purefit, {NAME} as copy; result = [purefit.backend(), copy.backend()]"
    assert run(code, tmp_path, cffi) == ["c", "python"]


def test_a_copy_never_imports_the_installed_purefit(tmp_path):
    copy = vendor(tmp_path)
    (tmp_path / "purefit.py").write_text("raise SystemExit('the installed purefit was imported')")
    assert exercise(tmp_path)[1] == copy
    check_command_line(tmp_path)


def test_a_copy_loads_what_another_saved(tmp_path):
    vendor(tmp_path)
    path = str(tmp_path / "model.json")
    purefit.save(purefit.LinearRegression().fit([1, 2, 3], [3, 5, 7]), path)
    code = f"import {NAME} as copy; result = copy.load({path!r}).predict([10])"
    assert run(code, tmp_path) == pytest.approx([21], rel=1e-14)


def test_importing_loads_one_file(tmp_path):
    vendor(tmp_path, "purefit")
    assert set(newly_loaded("import purefit", tmp_path)) - {"__future__"} == {"purefit"}


def test_a_fit_loads_only_what_it_uses(tmp_path):
    vendor(tmp_path, "purefit")
    code = "import purefit; purefit.LinearRegression().fit([1, 2, 3], [1, 2, 4]).predict([4])"
    loaded = newly_loaded(code, tmp_path)
    assert purefit.LinearRegression.__module__ in loaded
    others = [purefit.Lasso, purefit.LogisticRegression, purefit.Lowess, purefit.save]
    others.append(purefit.export)
    slow_to_import = ["argparse", "dataclasses", "inspect", "json", "re", "threading", "typing"]
    assert not {"purefit.cli", *(x.__module__ for x in others), *slow_to_import} & set(loaded)


def test_importing_and_fitting_leave_the_interpreter_as_it_was(tmp_path, backend, cffi):
    vendor(tmp_path)
    code = f"""
        import _thread, builtins, gc, locale, os, random, signal, warnings
        import every_model

        def state():
            return [
                list(sys.path), list(sys.meta_path), list(sys.path_hooks), list(warnings.filters),
                dict(os.environ), os.getcwd(), dict(vars(builtins)), random.getstate(),
                signal.getsignal(signal.SIGINT), locale.setlocale(locale.LC_ALL), gc.isenabled(),
                sys.getrecursionlimit(), sys.getswitchinterval(), sys.excepthook, sys.stdout,
                _thread._count(), 5e-324 * len(sys.argv) > 0,
            ]

        before = state()  # Its last entry is False if the processor flushes tiny numbers to zero.
        import {NAME} as copy
        for name in copy.__all__:
            getattr(copy, name)
        with copy.use_backend({backend!r}):
            list(every_model.fitted(copy))
        result = [repr(now) for now, then in zip(state(), before) if now != then]
    """
    assert run(code, tmp_path, cffi) == []


@pytest.mark.parametrize("names", [*DELETABLE, sorted(set().union(*DELETABLE))], ids=" ".join)
def test_what_the_manual_calls_deletable_is(tmp_path, names):
    copy = vendor(tmp_path)
    assert names
    for name in names:
        (shutil.rmtree if name.endswith("/") else os.remove)(copy / name)
    assert exercise(tmp_path, storage="storage.py" not in names)[1] == copy
    if "cli/" not in names:
        check_command_line(tmp_path)
    code = f"""
        import inspect, {NAME} as copy
        exec("from {NAME} import *", imported := {{}})
        result = [list(imported), list(dict(inspect.getmembers(copy)))]
    """
    for found in run(code, tmp_path):
        assert "Ridge" in found
        assert ("save" in found) == ("storage.py" not in names)
        assert ("export" in found) == ("exporting/" not in names)
        assert ("plot" in found) == ("plots/" not in names)
        assert ("read_csv" in found) == ("reading/" not in names)
        assert ("audit" in found) == ("auditing/" not in names)


def test_a_deleted_name_says_what_the_copy_lacks(tmp_path):
    (vendor(tmp_path) / "storage.py").unlink()
    code = f"""
        import {NAME} as copy
        try:
            copy.save
        except AttributeError as error:
            result = str(error)
    """
    assert run(code, tmp_path).endswith(f"this copy lacks {NAME}.storage")


def test_a_whole_copy_has_every_name_that_a_type_checker_sees():
    tree = ast.parse((PACKAGE / "__init__.py").read_text(encoding="utf-8"))
    (listed,) = (node.value for node in tree.body if ast.unparse(node).startswith("__all__ ="))
    assert sorted(ast.literal_eval(listed)) == purefit.__all__ == sorted(purefit._HOMES)


def test_an_old_python_is_told_the_version_it_needs(tmp_path):
    """`.ci/platforms old` asks real ones."""
    vendor(tmp_path, "purefit")
    code = """
        sys.version_info, sys.version = (3, 8, 18), "3.8.18 (default)"
        try:
            import purefit
        except ImportError as error:
            result = str(error)
    """
    assert run(code, tmp_path) == "purefit needs Python 3.9 or later, and this is 3.8.18"
    tree = ast.parse((PACKAGE / "__init__.py").read_text(encoding="ascii"), feature_version=(3, 4))
    assert not re.search(
        r"__future__|annotation=|returns=|cause=|JoinedStr|Starred", ast.dump(tree)
    )


def test_the_reference_stands_alone(tmp_path):
    shutil.copytree(PACKAGE / "reference", tmp_path / "algorithms")
    modules = [f"algorithms.{path.stem}" for path in PACKAGE.glob("reference/[a-z]*.py")]
    assert modules
    assert set(modules) <= set(newly_loaded(f"import {', '.join(modules)}", tmp_path))
    for path in tmp_path.glob("algorithms/*.py"):  # Nor does a function import more when it runs.
        assert "from .." not in path.read_text(encoding="utf-8"), path.name

"""Every way of installing purefit, with the real pip. The first fixture needs a package index."""

import shutil
import sys
from pathlib import Path

import pytest
from install_support import (
    HERE,
    KERNEL,
    NO_COMPILER,
    QUICK,
    Environment,
    break_kernel,
    build_wheel,
    copy_source,
    names_in,
    run,
)

needs_compiler = pytest.mark.kernel


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """All that pip may install besides purefit, fetched once."""
    folder = tmp_path_factory.mktemp("wheels")
    run(sys.executable, "-m", "pip", "download", "setuptools", "cffi", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheels_without_cffi(wheels, tmp_path_factory):
    """As on a platform for which cffi has no wheel."""
    folder = tmp_path_factory.mktemp("few-wheels")
    shutil.copy(next(wheels.glob("setuptools-*")), folder)
    return folder


@pytest.fixture
def environment(tmp_path, wheels):
    return Environment(tmp_path / "environment", wheels)


@pytest.fixture
def source(tmp_path):
    return copy_source(tmp_path / "source")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A source tree after a default build, and the wheel of that build."""
    tree = copy_source(tmp_path_factory.mktemp("built"))
    return tree, build_wheel(tree, tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def used_source(built, tmp_path):
    """A source tree with a good kernel left in build/, and another left in the package."""
    tree = Path(shutil.copytree(built[0], tmp_path / "used"))
    shutil.copy(next(tree.glob(f"build/*/{KERNEL}")), tree / KERNEL)
    return tree


@pytest.fixture(params=["folder", "sdist", "git"])
def address(request, source):
    """Each kind of place that pip can build purefit from."""
    if request.param == "folder":
        return source.as_uri()
    if request.param == "sdist":
        run(sys.executable, "-m", "build", "--sdist", "--no-isolation", cwd=source, **NO_COMPILER)
        return next(source.glob("dist/*.tar.gz")).as_uri()
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *command, cwd=source)
    return "git+" + source.as_uri().replace("///", "//localhost/")  # An older pip wants a host.


def check_installed(environment, backend):
    used, folder = environment.exercise()
    assert used == environment.info()["backend"] == backend
    assert environment.folder in folder.parents


def test_without_a_compiler_it_installs_alone_and_says_why_it_is_slow(
    address, environment, wheels_without_cffi
):
    environment.pip("install", address, PIP_FIND_LINKS=wheels_without_cffi, **NO_COMPILER)
    assert environment.packages() == {"purefit"}
    check_installed(environment, "python")
    explanation = environment.info()["C kernel"]
    assert "the C compiler no-such-compiler was not found" in explanation
    assert '--no-cache-dir --force-reinstall ".[fast]"' in explanation


@needs_compiler
def test_the_fast_extra_gives_the_kernel(address, environment):
    environment.pip("install", f"purefit[fast] @ {address}", **QUICK)
    assert environment.packages() == {"purefit", "cffi", "pycparser"}
    check_installed(environment, "c")
    assert environment.info()["instruction set"] == "plain"


@needs_compiler
def test_one_wheel_serves_with_and_without_the_extra(built, environment):
    wheel = built[1]
    assert "-cp39-abi3-" in wheel.name
    environment.pip("install", wheel, **NO_COMPILER)
    assert environment.packages() == {"purefit"}
    check_installed(environment, "python")
    assert "cffi is not installed" in environment.info()["C kernel"]
    environment.pip("install", f"{wheel}[fast]", **NO_COMPILER)
    check_installed(environment, "c")


@needs_compiler
def test_the_wheel_holds_the_package_and_nothing_else(built):
    tree, wheel = built
    modules = {path.relative_to(tree).as_posix() for path in tree.glob("purefit/**/*.py")}
    shipped = {name for name in names_in(wheel) if ".dist-info/" not in name}
    assert shipped == {*modules, "purefit/py.typed", KERNEL}


@needs_compiler
def test_a_pure_build_is_for_any_platform(used_source, environment, tmp_path):
    wheel = build_wheel(used_source, tmp_path / "dist", PUREFIT_BUILD="pure")
    assert wheel.name.endswith("-py3-none-any.whl")
    assert KERNEL not in names_in(wheel)
    environment.pip("install", wheel)
    check_installed(environment, "python")
    assert "not built in this copy" in environment.info()["C kernel"]


@needs_compiler
def test_a_failed_compile_ships_no_earlier_kernel(used_source, environment):
    break_kernel(used_source)
    environment.pip("install", f"{used_source}[fast]")
    assert not list(environment.folder.glob(f"**/{KERNEL}"))
    check_installed(environment, "python")
    assert "failed to compile" in environment.info()["C kernel"]


@needs_compiler
def test_a_required_kernel_fails_the_build_with_the_compilers_message(source, environment):
    break_kernel(source)
    output = environment.pip("install", source, PUREFIT_BUILD="require", succeeds=False)
    assert "planted mistake" in output
    assert environment.packages() == set()


@pytest.mark.parametrize(
    ("mode", "message"), [("require", "no-such-compiler"), ("fast", "must be pure or require")]
)
def test_a_build_that_cannot_do_as_asked_fails(source, mode, message):
    command = (sys.executable, "-m", "build", "--wheel", "--no-isolation")
    assert message in run(*command, cwd=source, succeeds=False, PUREFIT_BUILD=mode, **NO_COMPILER)


@needs_compiler
def test_no_flag_of_the_users_changes_the_arithmetic(tmp_path):
    def kernel(name, flags):
        source = copy_source(tmp_path / name)
        settings = {"CFLAGS": f"{QUICK['CFLAGS']} {flags}", "LDFLAGS": flags, "CC": f"cc {flags}"}
        build_wheel(source, source / "dist", PUREFIT_BUILD="require", **settings)
        return next(source.glob(f"build/*/{KERNEL}")).read_bytes()

    unsafe = "-Ofast -ffast-math -funsafe-math-optimizations -fassociative-math -freciprocal-math"
    unsafe += " -ffinite-math-only -fno-signed-zeros -fno-trapping-math -ffp-contract=fast"
    # The compiler finds these in a file, where they can only be overruled.
    (tmp_path / "flags").write_text(unsafe)
    unsafe += f" -fsingle-precision-constant -mfpmath=387 -mpc32 -mdaz-ftz @{tmp_path / 'flags'}"
    assert kernel("unsafe", unsafe) == kernel("plain", "")


def test_where_cffi_cannot_run_the_build_does_not_ask_for_it(source):
    """Free-threaded 3.13. `.ci/platforms threads` installs on the real one."""
    code = """if True:
        import runpy, setuptools.command.build_ext, sys, sysconfig
        sysconfig.get_config_vars()["Py_GIL_DISABLED"], sys.version_info = 1, (3, 13, 0)
        setuptools.setup = lambda **options: print(options["setup_requires"])
        print(runpy.run_path("setup.py")["MISSING"])
    """
    output = run(sys.executable, "-c", code, cwd=source)
    assert output == "[]\ncffi needs Python 3.14 or later to run without the GIL\n"


@needs_compiler
def test_an_editable_install_keeps_its_kernel_to_itself(source, environment, tmp_path):
    environment.pip("install", "--editable", f"{source}[fast]", **QUICK)
    assert environment.exercise() == ("c", source / "purefit")
    other = copy_source(tmp_path / "other")
    shutil.copytree(other / "purefit", other / "renamed")
    for name in ("purefit", "renamed"):
        assert environment.exercise(name, PYTHONPATH=other) == ("python", other / name)


@needs_compiler
def test_a_failed_editable_build_removes_the_earlier_kernel(used_source, environment):
    break_kernel(used_source)
    environment.pip("install", "--editable", f"{used_source}[fast]")
    assert environment.exercise() == ("python", used_source / "purefit")
    assert "failed to compile" in environment.info()["C kernel"]


def test_a_type_checker_sees_real_signatures(source, environment, tmp_path):
    """Strict mode reports an `ignore` that is not needed, so each mistake has to be caught."""
    environment.pip("install", build_wheel(source, tmp_path / "dist", PUREFIT_BUILD="pure"))
    shutil.copy(HERE / "typed_program.txt", environment.folder / "program.py")
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", environment.python)
    assert run(*mypy, "program.py", cwd=environment.folder).startswith("Success")

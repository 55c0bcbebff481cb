"""The manual's Python examples run, and what it names exists."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import purefit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in text_of(page)], ids=lambda p: p.name
)
def test_examples(backend, page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PYTHONPATH": str(Path(purefit.__file__).parents[1])}
    command = [sys.executable, "-X", "utf8", "-m", "doctest", "-o", "ELLIPSIS", str(page)]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_links():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", text_of(page)):
            assert (page.parent / target).exists(), (page.name, target)
        for target, anchor in re.findall(r"\]\(([\w/.-]*)#([\w-]+)\)", text_of(page)):
            headings = re.findall(r"(?m)^#+ (.*)", text_of(page.parent / (target or page.name)))
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in anchors, (page.name, target, anchor)


def test_the_map_of_the_algorithms():
    page = text_of(ROOT / "docs" / "algorithms.md")
    tests = "".join(map(text_of, (ROOT / "tests").rglob("test_*.py")))
    rows = [line for line in page.splitlines() if line.startswith("|") and "`test_" in line]
    assert len(rows) > 20
    for row in rows:
        *_, python, c, test, _ = row.split("|")
        assert f"def {test.strip(' `')}(" in tests
        for module, name in re.findall(r"`(\w+)\.(\w+)`", python):
            homes = Path(purefit.__file__).parent.rglob(f"{module}.py")
            defined = re.compile(rf"^(def|class) {name}[(:]", re.MULTILINE)
            assert any(defined.search(text_of(home)) for home in homes), (module, name)
            if c.strip():  # A family's twin is named like `poisson_row`.
                source = text_of(ROOT / "csrc" / "kernels" / c.strip(" `"))
                assert re.search(rf" {name.lower()}(_row)?\(", source), (c, name)


def test_every_public_name_is_in_the_api_page():
    page = text_of(ROOT / "docs" / "api.md").replace("summary", "Summary")
    assert [name for name in purefit.__all__ if name not in page] == []
    assert all(getattr(purefit, name).__doc__ for name in purefit.__all__)

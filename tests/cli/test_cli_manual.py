"""The manual's examples run, and print what it shows."""

import doctest
import re
import shlex
import shutil
import subprocess

import pytest
from cli_support import COMMAND, ROOT, environment, run

MANUAL = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", ["README.md", "docs/guide.md", "docs/command-line.md"])
def test_examples(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text = (ROOT / page).read_text(encoding="utf-8").replace("$ python3 -m purefit", "$ purefit")
    blocks = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
    examples = re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*?)(?=\$ |\Z)", blocks, re.MULTILINE)
    assert len(examples) == blocks.count("$ ") > 0
    for command, shown in examples:
        script = f'purefit() {{ {shlex.join(COMMAND)} "$@"; }}; {{ {command}; }} 2>&1'
        done = subprocess.run(
            ["sh", "-c", script], cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert done.returncode == ("error:" in shown), done.stdout
        assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), (
            done.stdout
        )


def test_every_flag_is_in_the_manual():
    flags = set(re.findall(r"--[a-z-]+", run("fit", "--help").out))
    assert flags - set(re.findall(r"--[a-z-]+", MANUAL)) == set()

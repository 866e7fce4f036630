"""The cache of compiled kernels, in a copy of the package's compiler settings with three toy files."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dlinkpred.kernels import jit

FILES = {
    "steps": "from dlinkpred.kernels.jit import helper\n@helper\ndef step():\n    return 1\n",
    "middle": "from dlinkpred.kernels.steps import step\n",
    "unrelated": "",
    "top": """from dlinkpred.kernels import (
    middle,
)
from dlinkpred.kernels.jit import kernel
@kernel
def advance(x):
    return x + middle.step()
""",
}
PROGRAM = """
from dlinkpred.kernels.top import advance
import logging, sys
logging.basicConfig(level="INFO")
print(advance({}), "loaded" if advance.stats.cache_hits else "compiled")
print("with" if "numba.np.linalg" in sys.modules else "without", "the compiler")
"""


@pytest.fixture
def kernels(tmp_path):
    folder = tmp_path / "dlinkpred" / "kernels"
    folder.mkdir(parents=True)
    for name in ("__init__.py", "jit.py", "caching.py"):
        shutil.copy(Path(jit.__file__).with_name(name), folder)
    (folder.parent / "__init__.py").touch()
    for name, text in FILES.items():
        (folder / f"{name}.py").write_text(text)
    return folder


@pytest.fixture
def advance(kernels, tmp_path):
    """Calls the toy kernel in a new process, and gives all that it printed."""

    def call(argument=1, before=None, **settings):
        settings |= {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", PROGRAM.format(argument)]
        options = {"cwd": tmp_path, "env": os.environ | settings, "preexec_fn": before}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return call


def test_only_an_edit_to_an_imported_file_compiles_a_kernel_again(kernels, advance):
    assert advance().startswith("2 compiled")
    (kernels / "unrelated.py").write_text("# edited")
    assert advance().startswith("2 loaded")
    (kernels / "steps.py").write_text(FILES["steps"].replace("1", "5"))
    assert advance().startswith("6 compiled")


def test_a_cached_kernel_loads_without_the_compiler(advance):
    assert "with the compiler" in advance()
    assert "without the compiler" in advance()


def test_processors_and_signatures_that_compile_at_once_share_no_file(advance, tmp_path):
    """Each starts from an empty cache, as in a race."""
    names = []
    for variant in ({}, {"NUMBA_CPU_NAME": "generic"}, {"argument": 0.5}):
        advance(**variant)
        names += [path.name for path in (tmp_path / "cache").rglob("*.nb?")]
        shutil.rmtree(tmp_path / "cache")
    assert len(set(names)) == len(names) == 6


def test_a_full_or_damaged_cache_stops_nothing(advance, tmp_path):
    said = advance(before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert said.startswith("2 compiled") and "cannot keep compiled kernels" in said
    (index,) = (tmp_path / "cache").rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert advance().startswith("2 compiled")
    assert advance().startswith("2 loaded")

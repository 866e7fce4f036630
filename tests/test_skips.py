import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("ci", "summary"), [("", "3 skipped"), ("true", "1 failed, 2 errors")])
def test_a_skip_fails_in_ci(tmp_path, ci, summary):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_library')")
    (tmp_path / "test_each.py").write_text(
        "import pytest\ndef test_data(shared): pass\ndef test_program(): pytest.skip('no program')"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    settings = os.environ | {"CI": ci, "DLINKPRED_SHARED": ""}
    done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1].startswith(summary)

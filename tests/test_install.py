"""The wheel contains every file, and works outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.paths import PROJECT_ROOT


@pytest.mark.wheel
def test_wheel_contains_every_file_and_runs(tmp_path):
    source = tmp_path / "source"
    for name in ("simstore", "sql", "migrations"):
        shutil.copytree(PROJECT_ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT_ROOT / name, source)
    files = {str(file.relative_to(source)) for file in source.glob("*/**/*") if file.is_file()}

    uv = os.environ.get("UV", "uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--python", sys.executable, source], check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {"simstore/" + file.removeprefix("simstore/") for file in files} <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")

    script = """if True:
        import simstore.migrations, simstore.sql
        assert "site" in simstore.sql.__file__ and "site" in simstore.migrations.__file__
        source = simstore.Store().ingest_dictionary(simstore.__path__[0] + "/data/dictionary.tsv")
        assert source.summary["headwords"] > 300"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "SIMSTORE": str(tmp_path / "store")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)

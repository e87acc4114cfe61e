"""Directories of the checkout that tests read."""

from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]
TEST_DATA = PROJECT_ROOT / "tests" / "data"

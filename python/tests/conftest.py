from collections.abc import Iterator
from pathlib import Path

import pytest
import regopt
from regopt.plugins import registered

PROJECT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def fresh(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """Each test has its own folder, with the bundled instances, and its own plug-ins."""
    monkeypatch.chdir(tmp_path)
    for name in ["instances", "examples", "docs"]:
        Path(name).symlink_to(PROJECT / name)
    yield
    registered.clear()


@pytest.fixture
def rivals() -> regopt.Problem:
    """Values 2 and 3 interfere, and both want register 0. The optimum is 5."""
    return regopt.Problem(4, 2, [(2, 3)], [(0, 2, 5), (0, 3, 7)])

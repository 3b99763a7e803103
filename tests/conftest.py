import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from evframe.plugin._discovery import _installed

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["MPLBACKEND"] = "agg"
os.environ.pop("EVFRAME_DISABLE_PLUGINS", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def third_party(tmp_path, monkeypatch):
    """Installs a package of sound plugins and one of broken ones, for child processes too."""
    site = tmp_path / "site"
    modules = {
        "raises": "raise RuntimeError('no licence')",
        "needy": "import absent_dependency",
        "clash": "from tests.sample_plugins import evframe_algorithms",
    }
    packages = {
        "acme": {"acme": "tests.sample_plugins"},
        "broken": {name: f"broken_{name}" for name in modules},
    }
    for package, points in packages.items():
        (info := site / f"{package}-1.2.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
        lines = (f"{name} = {module}" for name, module in points.items())
        (info / "entry_points.txt").write_text("\n".join(["[evframe]", *lines]))
    for name, code in modules.items():
        (site / f"broken_{name}.py").write_text(code)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv(
        "PYTHONPATH", os.pathsep.join([str(site), str(Path(__file__).parent.parent)])
    )
    _installed.cache_clear()
    yield
    _installed.cache_clear()


@pytest.fixture
def blobs_csv(tmp_path):
    """Ninety named rows in three overlapping groups."""
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    X = rng.normal(size=(90, 2)) + np.array([[0, 0], [5, 0], [2.5, 4.5]])[groups]
    lines = [
        f"p{i:02},{x:.4f},{y:.4f},{'abc'[k]}"
        for i, ((x, y), k) in enumerate(zip(X, groups, strict=True))
    ]
    (path := tmp_path / "blobs.csv").write_text("\n".join(["name,x,y,label", *lines]) + "\n")
    return path

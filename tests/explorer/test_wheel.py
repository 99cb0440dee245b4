"""The page's files are in the wheel."""

import zipfile

import pytest

from tests.backends import ROOT


@pytest.mark.slow
def test_wheel_contains_the_page_files(tmp_path):
    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(ROOT))
    wheel = next(builder.build(directory=str(tmp_path), versions=["standard"]))
    paths = (ROOT / "tidyweights/_explorer/page").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        assert {path.relative_to(ROOT).as_posix() for path in paths} <= {*archive.namelist()}

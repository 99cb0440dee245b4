"""The pages, examples and notebooks run, and print what they say that they do."""

import inspect
import os
import re
import subprocess
import sys
import zipfile

import pytest

import tidyweights as tw
from tests.backends import ROOT, get_external_data, get_spark_session

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def parametrize_paths(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def run_example(name, *args):
    command = [sys.executable, ROOT / "examples" / name, *args]
    return subprocess.check_output(command, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"})


@pytest.mark.slow
@pytest.mark.xdist_group("spark")
@parametrize_paths([page for page in PAGES if "```python" in page.read_text("utf-8")])
def test_code_blocks(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, output in BLOCK.findall(path.read_text("utf-8")):
        if "spark." in code:
            names["spark"] = get_spark_session()
            # The JVM stays in the directory where an earlier test started it.
            code = code.replace('parquet("', f'parquet("{tmp_path.as_posix()}/')
        exec(code, names)
        assert capsys.readouterr().out.split() == output.split()


@parametrize_paths(PAGES)
def test_links(path):
    text = re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((\S+?)\)", text)):
        page = path.parent / target if target else path
        assert page.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in page.read_text("utf-8").lower()


def test_reference_has_every_function_and_argument():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    shared = {"by", "suffix", "assume_unique", "backend", "document", "term"}
    for name in tw.__all__:
        if inspect.isfunction(function := getattr(tw, name)):
            listed = re.search(rf"`{name}\((.*?)\)`", page)[1]
            assert {*inspect.signature(function).parameters} - shared <= {
                *re.findall(r"\w+", listed)
            }


@pytest.mark.slow
def test_austen_example():
    assert re.search(r"Persuasion\n.*\n +anne +\w+ +\w+\n", run_example("austen.py"))


@pytest.mark.slow
def test_recipes_example(tmp_path):
    printed = run_example("recipes.py", get_external_data("recipes.zip"))
    assert "information weight  cachaca, açai, chocolate sprinkles" in printed
    extracted = zipfile.ZipFile(get_external_data("recipes.zip")).extract("train.json", tmp_path)
    assert run_example("recipes.py", extracted) == printed


@pytest.mark.release
def test_wine_example(tmp_path):
    pytest.importorskip("umap")
    printed = run_example(
        "wine.py", get_external_data("wine_5000.parquet"), "--output", tmp_path / "wine.png"
    )
    assert "5,000 wines" in printed
    assert (tmp_path / "wine.png").stat().st_size > 50_000


@pytest.mark.slow
@parametrize_paths(sorted(ROOT.glob("notebooks/*.ipynb")))
def test_notebooks_run_and_show_each_plot_once(path, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND")

    def count_pictures(notebook):
        outputs = (cell.get("outputs", []) for cell in notebook.cells)
        return [sum("image/png" in each.get("data", {}) for each in cell) for cell in outputs]

    notebook = nbformat.read(path, as_version=4)
    saved = count_pictures(notebook)
    nbclient.execute(notebook, cwd=tmp_path)
    assert count_pictures(notebook) == saved
    assert max(saved) == 1

import json
from pathlib import Path

import polars as pl
import pytest

from betaweight.data.source import ReadOptions
from betaweight.errors import InputError
from betaweight.report.document import Number, Table
from betaweight.spss import run_syntax
from betaweight.spss.data_files import DataFiles
from betaweight.spss.runner import run_session
from betaweight.spss.workspace import KEPT


@pytest.fixture
def syntax_file(tmp_path):
    def write(syntax):
        path = tmp_path / "analysis.sps"
        path.write_bytes(syntax if isinstance(syntax, bytes) else syntax.encode())
        return path

    return write


@pytest.fixture
def data_after(syntax_file):
    """The active data after some syntax, as a dict of lists."""

    def run(syntax, data=None):
        session = run_session(DataFiles(syntax_file(syntax), data, ReadOptions(), None, None))
        for fault in session.output.faults:
            raise InputError(fault)
        workspace = session.workspace
        kept = workspace.values[KEPT]
        return {column.name: workspace.stored(column.key).filter(kept).to_list() for column in workspace.all()}

    return run


@pytest.fixture
def run(syntax_file):
    def run(syntax, data=None, save_folder=None):
        return run_syntax(syntax_file(syntax), data, read_options=ReadOptions(), save_folder=save_folder)

    return run


@pytest.fixture(scope="session")
def r():
    """Simulated data and R's results, from tests/oracles/spss_regression.R."""
    return json.loads((Path(__file__).parents[1] / "oracles" / "spss_regression.json").read_text())


@pytest.fixture
def data(r):
    return pl.DataFrame(r["data"], strict=False)


@pytest.fixture
def tables():
    """The tables of a report by title, each as a list of rows of plain values, with its headers first."""

    def read(results):
        found = {}
        for table in (block for block in results.document().blocks if isinstance(block, Table)):
            rows = [[cell.value if isinstance(cell, Number) else cell for cell in row.cells] for row in table.rows]
            found[table.title] = [[column.header for column in table.columns], *rows]
        return found

    return read

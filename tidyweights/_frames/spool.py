"""Temporary files for the output of a batch function, which may not fit into memory."""

import weakref
from collections.abc import Iterable
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

#: The number of rows that an engine passes to a batch function at a time.
BATCH_ROWS = 2048


def spool_batches(batches: Iterable[Any], schema: Any) -> Any:
    """Write Arrow record batches to a private file, and return a dataset that owns that file."""
    directory = Path(mkdtemp(prefix="tidyweights-"))
    try:
        with pq.ParquetWriter(directory / "spool.parquet", schema) as writer:
            for batch in batches:
                writer.write_table(pa.table(batch).cast(schema), row_group_size=100_000)
        dataset = ds.dataset(directory / "spool.parquet", schema)
    except BaseException:
        rmtree(directory)
        raise
    weakref.finalize(dataset, rmtree, directory, ignore_errors=True)
    return dataset

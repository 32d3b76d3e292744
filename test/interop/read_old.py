"""Reads files with the readers of .cache/old-python: read_old.py FILE...

FILE.READER gets a pickle of each column's values. Dates and times are numbers: fastparquet's, microseconds.
"""

import pickle
import sys
import warnings
from pathlib import Path
from pipes import columns_of

import fastparquet
import numpy as np
import pandas as pd
import pyarrow.parquet as pq


def with_pyarrow(path):
    return columns_of(pq.read_table(path))


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    if value is pd.NA:
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return None if np.isnat(value) else int(value.astype(f"{value.dtype.char}8[us]").view("int64"))
    return value.item() if isinstance(value, np.generic) else value


def with_fastparquet(path):
    columns = {}
    for name, column in fastparquet.ParquetFile(path).to_pandas().items():
        values = [plain(value) for value in (column.values if column.dtype.kind in "mM" else column.tolist())]
        name, _, member = name.partition(".")  # each member of a struct is a column
        if member:
            records = columns.get(name) or [None] * len(values)
            values = [None if v is None else (r or {}) | {member: v} for r, v in zip(records, values, strict=True)]
        columns[name] = values
    return columns


warnings.simplefilter("ignore")
for path in sys.argv[1:]:
    for reader, read in {"old-pyarrow": with_pyarrow, "fastparquet": with_fastparquet}.items():
        Path(f"{path}.{reader}").write_bytes(pickle.dumps(read(path)))

"""Petastorm's batch reader, on today's pyarrow and NumPy.

Petastorm lists and opens files through a data set API that pyarrow 15 removed. This file gives it
the part of that API that a list of local files needs, and leaves pyarrow itself as it is.
"""

import sys
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# Petastorm imports these names for HDFS and for writing, neither of which relpipe uses.
_ABSENT: dict[str, Any] = {
    "pyarrow.filesystem": SimpleNamespace(LocalFileSystem=None),
    "petastorm.hdfs.namenode": SimpleNamespace(HdfsNamenodeResolver=None, HdfsConnector=None),
}
sys.modules.update(_ABSENT)
try:
    from petastorm import arrow_reader_worker, reader, unischema
    from petastorm.etl import dataset_metadata
    from petastorm.workers_pool.thread_pool import ThreadPool
finally:
    for name in _ABSENT:
        del sys.modules[name]


@dataclass
class _Piece:
    path: str
    open_file_func: Any = None
    row_group: int | None = None
    partition_keys: tuple = ()

    def get_metadata(self) -> pq.FileMetaData:
        return pq.read_metadata(self.path)

    def read(self, columns: set[str], partitions: None) -> pa.Table:
        with pq.ParquetFile(self.path) as file:
            return file.read_row_group(self.row_group, sorted(columns), use_threads=False)


class _Dataset:
    metadata = common_metadata = partitions = None
    fs = SimpleNamespace(open=pa.OSFile)

    def __init__(self, paths: list[str], **_: Any) -> None:
        self.pieces = [_Piece(path) for path in paths]


for module in (reader, arrow_reader_worker, dataset_metadata):
    module.pq = SimpleNamespace(ParquetDataset=_Dataset, ParquetDatasetPiece=_Piece)
# Its own table of types names some that NumPy 2 removed.
unischema._numpy_and_codec_from_arrow_type = pa.DataType.to_pandas_dtype


def batch_reader(paths: list[str]) -> Any:
    """Read the files' row groups in order. With several threads, they would come in any order."""
    return reader.Reader(
        None,
        paths,
        shuffle_row_groups=False,
        reader_pool=ThreadPool(1, results_queue_size=2),
        worker_class=arrow_reader_worker.ArrowReaderWorker,
        is_batched_reader=True,
    )

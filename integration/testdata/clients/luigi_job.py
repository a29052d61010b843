"""Counts the words of an HDFS file."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType

import luigi  # type: ignore[import-not-found]
from luigi.contrib import hadoop, hdfs  # type: ignore[import-not-found]


class Text(luigi.ExternalTask):  # type: ignore[misc]
    folder = luigi.Parameter()

    def output(self) -> hdfs.HdfsTarget:
        return hdfs.HdfsTarget(f"{self.folder}/in")


class Count(hadoop.JobTask):  # type: ignore[misc]
    folder = luigi.Parameter()
    n_reduce_tasks = 1

    def extra_modules(self) -> list[ModuleType]:
        """Luigi ships itself to the nodes, but not what it imports."""
        return [import_module(name) for name in ("tenacity", "dateutil", "six")]

    def requires(self) -> Text:
        return Text(self.folder)

    def output(self) -> hdfs.HdfsTarget:
        return hdfs.HdfsTarget(f"{self.folder}/out")

    def mapper(self, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1

    def reducer(self, word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

"""Two steps, with a combiner, a counter and sorted values: the words of each length, commonest last."""

from collections.abc import Iterable, Iterator

from mrjob.job import MRJob  # type: ignore[import-not-found]
from mrjob.step import MRStep  # type: ignore[import-not-found]


class ByLength(MRJob):  # type: ignore[misc]
    SORT_VALUES = True

    def words(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("Text", "lines")
        for word in line.split():
            yield word, 1

    def add(self, word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def by_length(self, word: str, counts: Iterable[int]) -> Iterator[tuple[int, str]]:
        yield len(word), f"{sum(counts)}:{word}"

    def gather(self, length: int, words: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        yield length, list(words)

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.words, combiner=self.add, reducer=self.by_length), MRStep(reducer=self.gather)]


if __name__ == "__main__":
    ByLength.run()

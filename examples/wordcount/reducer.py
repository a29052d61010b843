#!/usr/bin/env python3
"""Add up the numbers of each word. The input is sorted, so a word's lines are together."""

import sys
from itertools import groupby


def main() -> None:
    pairs = (line.split("\t") for line in sys.stdin)
    for word, group in groupby(pairs, key=lambda pair: pair[0]):
        sys.stdout.write(f"{word}\t{sum(int(count) for _, count in group)}\n")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Print each word's stem and a 1, leaving out stop words."""

import re
import sys
from pathlib import Path

WORD = re.compile(r"\w+")


def main() -> None:
    stop = set(Path("stopwords").read_text().split())
    stems = dict(line.split() for line in Path("dict/stems.txt").read_text().splitlines())
    skipped = 0
    for line in sys.stdin:
        words = WORD.findall(line.lower())
        kept = [f"{stems.get(word, word)}\t1\n" for word in words if word not in stop]
        skipped += len(words) - len(kept)
        sys.stdout.write("".join(kept))
    print(f"reporter:counter:Words,stop words,{skipped}", file=sys.stderr)


if __name__ == "__main__":
    main()

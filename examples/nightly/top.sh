#!/bin/sh
# Prints the TOP pages on which most sessions began, each with their number. The pages arrive sorted.
uniq -c | LC_ALL=C sort -k1,1nr -k2,2 | awk -v top="$TOP" 'NR <= top { print $2 "\t" $1 }'

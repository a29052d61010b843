# Keeps the first TOP of the sorted lines, as page and count.
NR <= ENVIRON["TOP"] + 0 { print $1 "\t" $2 }

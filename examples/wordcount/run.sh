#!/bin/sh
# Counts words with Python programs, a list of stop words and an archive. Run it in this folder.
# For a cluster, first: bobbin fs -put books
exec bobbin streaming -files mapper.py,reducer.py,stop.txt#stopwords -archives dict.tgz#dict \
  -D mapred.reduce.tasks=2 -D mapred.output.compress=true \
  -D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec \
  -input books -output counts -mapper mapper.py -reducer reducer.py -lazyOutput "$@"

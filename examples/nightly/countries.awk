# Counts each session's views for its country, for the reducer "aggregate".
BEGIN { FS = "\t" }
{ print "LongValueSum:" $2 "\t" $4 }

# Counts each successful request in a web server's access log, for -reducer aggregate.
$9 == 200 { print "LongValueSum:" $7 "\t1" }

# Prints each order with its mill's town, and counts the orders whose mill is unknown.
BEGIN { FS = OFS = "\t" }
$2 == 0 { mill = $1; town = $3; next }
$1 == mill { print $3, $4, town; next }
{ print "reporter:counter:Join,orders without a mill,1" > "/dev/stderr" }

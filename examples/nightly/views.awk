# Prints the user, the time of day and the page of each successful request in a web server's access log.
$9 == 200 { print $3 "\t" substr($4, 14) "\t" $7 }

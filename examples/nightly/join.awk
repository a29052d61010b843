# Prints each session as user, country, start and number of views.
BEGIN { FS = OFS = "\t" }
$2 == 0 { user = $1; country = $3; next }
{ print $1, ($1 == user ? country : "unknown"), $3, $4 }

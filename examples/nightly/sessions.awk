# Gathers each user's sorted views into sessions, which a pause of over half an hour ends.
# Prints the user, the start, the number of views and the first page.
BEGIN { FS = OFS = "\t" }
function finish() { if (views) print user, start, views, entry }
{ split($2, clock, ":"); now = clock[1] * 3600 + clock[2] * 60 + clock[3] }
$1 != user || now - last > 1800 { finish(); user = $1; start = $2; views = 0; entry = $3 }
{ views++; last = now }
END { finish() }

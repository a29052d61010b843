# Keys users and sessions by user. The 0 or 1 sorts a user's own row ahead of the sessions.
BEGIN { FS = OFS = "\t" }
ENVIRON["mapreduce_map_input_file"] ~ /users\.tsv$/ { print $1, 0, $2; next }
{ print $1, 1, $2, $3 }

# Keys both tables by mill. The 0 or 1 sorts a mill's own row ahead of its orders.
BEGIN { FS = OFS = "\t" }
ENVIRON["mapreduce_map_input_file"] ~ /mills[^\/]*$/ { print $1, 0, $2; next }
{ print $2, 1, $1, $3 }

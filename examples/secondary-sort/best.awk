# Each loom's days arrive best first, so its best two are simply its first two.
BEGIN { FS = "\t" }
$1 != loom { loom = $1; seen = 0 }
++seen <= 2

#!/bin/sh
exec awk 'NF == 2 { print $2; next } { print "reporter:counter:Logs,Bad,1" >"/dev/stderr" }'

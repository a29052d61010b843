# gate.sh FOLDER COMMAND...: a task that says where it runs, waits while the test holds it, and
# then becomes COMMAND.
gates=$1
shift
name=${mapreduce_task_attempt_id#attempt_*_*_}
echo "$PPID $$ $NM_HOST $CONTAINER_ID $LOCAL_DIRS" >"$gates/.$name"
mv "$gates/.$name" "$gates/at-$name"
while read -r held <"$gates/hold"; do
  case $name in $held) sleep 0.1 ;; *) break ;; esac
done
if [ -e "$gates/fail-$NM_HOST" ]; then exit 7; fi
exec "$@"

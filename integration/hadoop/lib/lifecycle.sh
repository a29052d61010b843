# shellcheck shell=bash
# Starts and stops the whole cluster.

format_namenode() {
  daemon_command "$1" -format -nonInteractive -clusterid bobbin
  "${launch[@]}" >"$state/logs/format-$1.log" 2>&1 || die "could not format $1; see $state/logs/format-$1.log"
}

format_namenodes() {
  if [[ $variant == ha ]]; then
    format_namenode namenode1
    format_namenode namenode3
    cp -a "$state/data/namenode1/name" "$state/data/namenode2"
  else
    format_namenode namenode
  fi
}

# Runs Prepare, and meanwhile watches for a daemon that ends.
prepare_cluster() {
  local file_systems=(hdfs://localhost:20020) deadline=$((SECONDS + 300)) daemon
  [[ $variant == ha ]] && file_systems=(hdfs://main hdfs://other)
  cluster_client hdfs
  "${client[@]}" "${quick_jvm[@]}" Prepare cluster "${file_systems[@]}" >"$state/logs/prepare.log" 2>&1 &
  local pid=$!
  echo "$pid $(start_time "$pid")" >"$state/pids/prepare"
  while pid_of prepare >/dev/null; do
    for daemon in "$@"; do check_alive "$daemon"; done
    ((SECONDS < deadline)) || die "the nodes did not all register; see $state/logs"
    sleep 0.5
  done
  wait "$pid" || die "could not prepare the cluster; see $state/logs/prepare.log"
}

start_processes() {
  local daemon daemons
  install_hadoop
  install_helpers
  for daemon in $(all_daemons); do
    if is_listening "$daemon"; then die "port $(port_of "$daemon"), which $daemon needs, is taken"; fi
  done
  configure
  if [[ $variant == kerberos ]]; then
    create_realm >"$state/logs/realm.log"  2> >(tee -a "$state/logs/realm.log" | grep -i 'needed\|error\|cannot' >&2)
    create_certificates >"$state/logs/certificates.log" 2>&1 || die "keytool failed; see $state/logs/certificates.log"
  fi
  if ((EUID == 0)); then
    chown -R nobody: "$state/data" "$state/logs"
    if [[ $variant == kerberos ]]; then chown -R nobody: "$state/secrets"; fi
  fi
  if [[ $variant == kerberos ]]; then
    start_daemon kdc
    await_daemon kdc
    get_tickets
  fi
  format_namenodes
  read -ra daemons <<<"$(hadoop_daemons | xargs)"
  for daemon in "${daemons[@]}"; do start_daemon "$daemon"; done
  prepare_cluster "${daemons[@]}"
  for daemon in "${daemons[@]}"; do await_daemon "$daemon"; done
}

stop_processes() {
  local file
  for file in "$state"/pids/*; do end_daemon "${file##*/}" KILL; done
  end_containers
}

cluster_up() {
  [[ $1 =~ ^(simple|kerberos|ha)$ ]] || die "there is no variant '$1'; choose simple, kerberos or ha"
  read_requested_settings "$1"
  if cluster_is_up && [[ $(print_settings) == "$(<"$state/settings")" ]] &&
    ! print_status | grep -v datanode3 | grep -q stopped; then
    say "$variant is up already"
    return
  fi
  cluster_down
  rm -rf "$state"
  mkdir -p "$state"/{conf,data,logs,pids}
  print_settings >"$state/settings"
  trap cluster_down EXIT
  start_processes
  trap - EXIT
  cp /proc/sys/kernel/random/boot_id "$state/ready"
  say "$variant is up after $SECONDS s, on Hadoop $version; logs are in $state/logs"
}

# Keeps the logs, until the next start.
cluster_down() {
  rm -f "$state/ready"
  stop_processes
  rm -rf "$state"/{data,pids,secrets,users}
}

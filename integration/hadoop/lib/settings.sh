# shellcheck shell=bash
# Where things are kept, and the settings of the cluster that is up or about to start.

die() {
  echo "cluster: $*" >&2
  exit 1
}

say() { echo "cluster: $*" >&2; }

# Not under $HOME, which the unprivileged daemons of a root user could not read.
root=${BOBBIN_CLUSTER_DIR:-/var/tmp/bobbin-cluster-$(id -u)}
[[ $root =~ ^/[A-Za-z0-9_./-]+$ ]] ||
  die "BOBBIN_CLUSTER_DIR must be an absolute path of letters, digits and _./- (it goes into Hadoop's class paths)"
mkdir -p "$root"
[[ -O $root ]] || die "$root belongs to another user; set BOBBIN_CLUSTER_DIR to a folder of your own"
cache=${BOBBIN_CLUSTER_CACHE:-$root/cache}
state=$root/state

realm=BOBBIN.TEST
test_user=alice

# For where short starts and little memory matter more than peak speed.
quick_jvm=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xshare:auto -XX:-PrintWarnings -Xverify:none)

# The settings that `up` records, so that later commands need none of them.
recorded=(variant version protection token_seconds jit executor)

read_requested_settings() {
  variant=${1:-}
  version=${BOBBIN_HADOOP_VERSION:-3.4.2}
  protection=${BOBBIN_CLUSTER_PROTECTION:-privacy}
  token_seconds=${BOBBIN_CLUSTER_TOKEN_SECONDS:-30}
  jit=${BOBBIN_CLUSTER_JIT:-full}
  executor=
  if [[ $variant == production ]]; then executor=${BOBBIN_CLUSTER_EXECUTOR:-}; fi
  [[ -z $executor || ($executor =~ ^/[A-Za-z0-9_./-]+$ && -u $executor) ]] ||
    die "BOBBIN_CLUSTER_EXECUTOR is '$executor'; give the absolute path of a container-executor that is setuid root"
  [[ $version =~ ^[23]\.[0-9]+\.[0-9]+$ ]] || die "BOBBIN_HADOOP_VERSION is '$version'; give a release such as 3.4.2"
  [[ $protection =~ ^(authentication|integrity|privacy)$ ]] ||
    die "BOBBIN_CLUSTER_PROTECTION is '$protection'; choose authentication, integrity or privacy"
  [[ $token_seconds =~ ^[1-9][0-9]*$ ]] || die "BOBBIN_CLUSTER_TOKEN_SECONDS is '$token_seconds'; give a number of seconds"
  [[ $jit =~ ^(full|quick)$ ]] || die "BOBBIN_CLUSTER_JIT is '$jit'; choose full or quick"
  hadoop_home=$cache/hadoop-$version
}

# Sets $job_jvm to the options of the JVMs that a job starts.
choose_job_jvm() {
  job_jvm=()
  if [[ $jit == quick ]]; then job_jvm=("${quick_jvm[@]}"); fi
}

print_settings() {
  local name
  for name in "${recorded[@]}"; do
    if [[ -n ${!name} ]]; then printf '%s=%q\n' "$name" "${!name}"; fi
  done
}

read_recorded_settings() {
  # shellcheck source=/dev/null
  source "$state/settings"
  hadoop_home=$cache/hadoop-$version
}

# The marker holds the boot's ID, because the state folder outlives a reboot.
cluster_is_up() { [[ -f $state/ready && $(<"$state/ready") == "$(</proc/sys/kernel/random/boot_id)" ]]; }

require_cluster() { cluster_is_up || die "no cluster is up; run integration/cluster up"; }

read_requested_settings
if cluster_is_up; then read_recorded_settings; fi

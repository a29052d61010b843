# shellcheck shell=bash
# Hadoop's own clients, and the environment that any client needs.

print_env() {
  printf 'export %s=%q\n' BOBBIN_CLUSTER "$variant" BOBBIN_CLUSTER_STATE "$state" BOBBIN_CLUSTER_LOGS "$state/logs" \
    BOBBIN_CLUSTER_USER "$test_user" BOBBIN_CLUSTER_VERSION "$version" \
    HADOOP_HOME "$hadoop_home" HADOOP_CONF_DIR "$state/conf"
  if [[ $variant == kerberos ]]; then
    # Not BOBBIN_KEYTAB, which would make bobbin pass over the ticket cache.
    printf 'export %s=%q\n' KRB5_CONFIG "$state/conf/krb5.conf" KRB5CCNAME "FILE:$state/users/$test_user.ccache" \
      BOBBIN_CLUSTER_KEYTAB "$state/users/$test_user.keytab" BOBBIN_CLUSTER_PRINCIPAL "$test_user@$realm" \
      BOBBIN_CLUSTER_PROTECTION "$protection"
    echo "unset HADOOP_USER_NAME"
  else
    echo "export HADOOP_USER_NAME=$test_user"
  fi
}

# cluster_client USER: sets $client to a java command that reaches the cluster as USER.
cluster_client() {
  install_hadoop
  install_helpers
  client=(env -u HADOOP_USER_NAME HADOOP_HOME="$hadoop_home" LD_PRELOAD="$helpers/loopback.so")
  local options=(-Djava.net.preferIPv4Stack=true)
  if [[ $variant == kerberos ]]; then
    client+=(KRB5CCNAME="FILE:$state/users/$1.ccache")
    options+=(-Djava.security.krb5.conf="$state/conf/krb5.conf")
  else
    client+=(HADOOP_USER_NAME="$1")
  fi
  client+=("$java_home/bin/java" "${options[@]}"
    -cp "$state/conf:$(hadoop_classpath "$hadoop_home"):$helpers/Prepare.jar${CLASSPATH:+:$CLASSPATH}")
}

run_as_user() {
  if ! $force_local && cluster_is_up; then
    cluster_client "$test_user"
    choose_job_jvm
    exec "${client[@]}" "${job_jvm[@]}" "$@"
  fi
  read_requested_settings
  install_hadoop
  choose_job_jvm
  exec env -u HADOOP_USER_NAME -u HADOOP_CONF_DIR HADOOP_HOME="$hadoop_home" "$java_home/bin/java" "${job_jvm[@]}" \
    -Dlog4j.configuration="file:$support/conf/log4j.properties" \
    -cp "$(hadoop_classpath "$hadoop_home")${CLASSPATH:+:$CLASSPATH}:$support/conf/local" "$@"
}

run_streaming_jar() {
  if $force_local; then read_requested_settings; fi
  install_hadoop
  run_as_user org.apache.hadoop.util.RunJar "$hadoop_home"/share/hadoop/tools/lib/hadoop-streaming-*.jar "$@"
}

run_as_superuser() {
  cluster_client hdfs
  exec "${client[@]}" "${quick_jvm[@]}" "$@"
}

run_admin_tool() {
  local class
  case ${1:-} in
    dfs) class=hdfs.tools.DFSAdmin ;;
    ha) class=hdfs.tools.DFSHAAdmin ;;
    ec) class=hdfs.tools.ECAdmin ;;
    fsck) class=hdfs.tools.DFSck ;;
    router) class=hdfs.tools.federation.RouterAdmin ;;
    fs) class=fs.FsShell ;;
    rm) class=yarn.client.cli.RMAdminCLI ;;
    yarn) class=yarn.client.cli.ApplicationCLI ;;
    job) class=mapred.JobClient ;;
    *) die "admin takes one of dfs, ha, ec, fsck, router, fs, rm, yarn and job" ;;
  esac
  run_as_superuser "org.apache.hadoop.$class" "${@:2}"
}

failover() {
  [[ $variant == ha ]] || die "only the ha cluster can fail over, and $variant is up"
  [[ $1 == namenode || $1 == resourcemanager ]] || die "failover takes namenode or resourcemanager"
  run_as_superuser Prepare failover "$1"
}

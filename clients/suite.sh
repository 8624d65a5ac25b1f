# shellcheck shell=bash
# Runs each client against a fresh node, for the `run` scripts, which source this.
#
# They define `exec_node`, which becomes the node's process, and `run_test CLIENT`, which finds the
# node at RPC_URL.

node_pid='' test_pid=''
passed=0 failed=0 skipped=0

# Asks a process to end, and insists after 5 seconds.
stop() {
  [[ $1 ]] || return 0
  local tries=0
  kill "$1" 2> /dev/null || true
  while kill -0 "$1" 2> /dev/null; do
    if ((++tries == 100)); then kill -KILL "$1" 2> /dev/null || true; fi
    sleep 0.05
  done
  wait "$1" 2> /dev/null || true
}
trap 'stop "$test_pid"; stop "$node_pid"' EXIT

# start_node LOG ANNOUNCEMENT: sets node_pid and rpc_url. Gives the node 20 seconds to listen.
start_node() {
  local log=$1 listening=$2' (127\.0\.0\.1:[0-9]+)[^0-9]' tries
  : > "$log"
  exec_node >> "$log" 2>&1 &
  node_pid=$!
  for ((tries = 0; tries < 400; tries++)); do
    # The dot keeps the last newline, which shows that the port is complete.
    if [[ $(cat "$log" && echo .) =~ $listening ]]; then
      rpc_url=http://${BASH_REMATCH[1]}
      return
    fi
    kill -0 "$node_pid" 2> /dev/null || break
    sleep 0.05
  done
  echo "The node did not start listening."
  return 1
}

# Runs a test's command for at most 90 seconds.
timed() {
  # In the background, so that an interrupt reaches the trap at once.
  timeout -k 5 90 "$@" &
  test_pid=$!
  local status=0
  wait "$test_pid" || status=$?
  test_pid=''
  if ((status == 124)); then echo "The test timed out."; fi
  return "$status"
}

# The tools' caches stay in this folder, and the user's own settings stay out of the tests.
isolated() {
  HOME=$PWD/build/home FOUNDRY_OFFLINE=true HARDHAT_DISABLE_TELEMETRY=true CI=true \
    PYTHONPYCACHEPREFIX=$PWD/build/pycache "$@"
}

# check CLIENT LOG-FOLDER ANNOUNCEMENT: the last is what the node prints before its address.
check() {
  local client=$1 started=$SECONDS log=$2/$1.log node_log=$2/$1-node.log
  mkdir -p "$2" build/home
  if { start_node "$node_log" "$3" && RPC_URL=$rpc_url isolated run_test "$client"; } > "$log" 2>&1
  then
    echo "ok    $client ($((SECONDS - started)) s)"
    passed=$((passed + 1))
  else
    echo "FAIL  $client ($((SECONDS - started)) s)"
    cat "$log"
    echo "The node's last lines:"
    tail -n 20 "$node_log"
    failed=$((failed + 1))
  fi
  stop "$node_pid"
  node_pid=''
}

summarize() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}

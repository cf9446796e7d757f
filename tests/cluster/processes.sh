# shellcheck shell=bash
# Starts, finds and stops the daemons of one cluster.

# Retries a command for about a minute.
wait_for() {
    for _ in $(seq 600); do
        if "$@" >/dev/null 2>&1; then
            return
        fi
        sleep 0.1
    done
    die "timed out waiting for: $* (logs are in $STATE/log)"
}

# Succeeds if the pid file of this name belongs to a live process of this cluster. The check of
# the environment guards against a stale file whose number has gone to another process.
running() {
    local file=$STATE/run/$1.pid
    [ -s "$file" ] && grep -qsxzF "SLURM_CONF=$SLURM_CONF" "/proc/$(cat "$file")/environ"
}

# Starts a daemon in the background and records its pid.
start_daemon() {
    local name=$1
    shift
    "$@" >>"$STATE/log/$name.out" 2>&1 </dev/null &
    echo $! >"$STATE/run/$name.pid"
}

# Asks a daemon to stop, and kills it after 20 seconds.
stop_daemon() {
    local name=$1
    local pid
    if running "$name"; then
        pid=$(cat "$STATE/run/$name.pid")
        kill "$pid"
        for _ in $(seq 200); do
            [ -e "/proc/$pid/exe" ] || break
            sleep 0.1
        done
        if [ -e "/proc/$pid/exe" ]; then
            kill -KILL "$pid"
        fi
    fi
    rm -f "$STATE/run/$name.pid"
}

# Replaces this shell with a command that runs in the cluster's namespaces.
enter() {
    running namespace || die "the $SUITE cluster is not up"
    exec nsenter --target "$(cat "$STATE/run/namespace.pid")" --net --mount env -C "$STATE/work" "$@"
}

# shellcheck shell=bash
# Brings a cluster up. All of this runs inside its network and mount namespaces.

# carol has a login but no association.
add_users() {
    grep -Ev '^(slurm|alice|bob|oper|carol):|^[^:]*:[^:]*:500[1-5]:' /etc/passwd >"$STATE/etc/passwd"
    cat >>"$STATE/etc/passwd" <<EOF
alice:x:5001:5000::$STATE/work:/bin/bash
bob:x:5002:5000::$STATE/work:/bin/bash
oper:x:5003:5000::$STATE/work:/bin/bash
carol:x:5005:5000::$STATE/work:/bin/bash
slurm:x:5004:5004::/nonexistent:/usr/sbin/nologin
EOF
    grep -Ev '^(slurm|hpc|staff_gpu):|:500[046]:' /etc/group >"$STATE/etc/group"
    printf '%s\n' hpc:x:5000: slurm:x:5004: staff_gpu:x:5006:alice >>"$STATE/etc/group"
    mount --bind "$STATE/etc/passwd" /etc/passwd
    mount --bind "$STATE/etc/group" /etc/group
    chown slurm "$STATE/save" "$STATE/db" "$STATE/db-tmp"
    if ! setpriv --reuid=alice --regid=hpc --clear-groups test -w "$STATE/work"; then
        die "ordinary users cannot reach $LAB; set JOBWEIR_LAB to another directory"
    fi
    if ! setpriv --reuid=alice --regid=hpc --clear-groups test -x "$BASE/bin/sbatch"; then
        die "ordinary users cannot run $(readlink "$BASE/bin/sbatch")"
    fi
}

# Gives the make-believe nodes an address, and keeps DNS out of it. When a job that was given such
# a node ends, slurmctld looks the node up, and on 22.05 each failure stalls it for ten seconds.
confine_name_lookups() {
    echo "127.0.0.1 localhost $(hostname) $(hostname -s)" >"$STATE/etc/hosts"
    echo "127.0.0.3 backup" >>"$STATE/etc/hosts"
    printf '127.0.0.2 %s\n' knl{0001..9685} hsw{0001..2385} gpu{01..18} spare >>"$STATE/etc/hosts"
    printf '%s: files\n' passwd group hosts >"$STATE/etc/nsswitch.conf"
    mount --bind "$STATE/etc/hosts" /etc/hosts
    mount --bind "$STATE/etc/nsswitch.conf" /etc/nsswitch.conf
}

start_munge() {
    head -c 128 /dev/urandom >"$STATE/munge/key"
    chmod 600 "$STATE/munge/key"
    start_daemon munged munged --foreground \
        --key-file="$STATE/munge/key" \
        --seed-file="$STATE/munge/seed" \
        --pid-file="$STATE/munge/pid" \
        --socket="$MUNGE_SOCKET"
    wait_for munge --socket="$MUNGE_SOCKET" --no-input
}

sql() {
    mariadb --no-defaults --socket="$STATE/run/db.socket" --execute "$1"
}

start_database() {
    local options=(
        --no-defaults --user=slurm --datadir="$STATE/db" --tmpdir="$STATE/db-tmp" --skip-name-resolve
        --innodb-log-file-size=32M --innodb-flush-log-at-trx-commit=0
    )
    mariadb-install-db "${options[@]}" --skip-test-db >"$STATE/log/mariadb-install.out" 2>&1
    start_daemon mariadbd mariadbd "${options[@]}" \
        --bind-address=127.0.0.1 \
        --port=13306 \
        --socket="$STATE/run/db.socket" \
        --innodb-lock-wait-timeout=900
    wait_for sql 'select 1'
    sql "create user slurm@'127.0.0.1' identified by 'test'"
    sql "grant all on *.* to slurm@'127.0.0.1'"
}

# Accounts: root > fundinga > physics > m1, and root > fundingb > m2.
add_accounts() {
    local qos=debug,debug_knl,regular,regular_0,regular_1,premium,shared,resv
    qos=$qos,regular_knl_0,regular_knl_1,resv_shared
    sacctmgr -i add cluster cori
    sacctmgr -i add qos "$qos,special_m1"
    sacctmgr -i modify qos debug,debug_knl set MaxWall=30 MaxTRESPerJob=node=512 Priority=100
    sacctmgr -i modify qos premium set Priority=1000 UsageFactor=2 MaxSubmitJobsPerUser=5
    sacctmgr -i modify qos special_m1 set GrpTRES=node=300 Priority=100000
    sacctmgr -i modify account root set qos="normal,$qos" defaultqos=normal
    sacctmgr -i add account fundinga,fundingb
    sacctmgr -i add account physics parent=fundinga
    sacctmgr -i add account m1 parent=physics
    sacctmgr -i add account m2 parent=fundingb
    sacctmgr -i modify account m1 set qos+=special_m1
    sacctmgr -i add user alice account=m1,m2 defaultaccount=m1
    sacctmgr -i add user bob account=m2
    sacctmgr -i add user oper account=m2 adminlevel=operator
}

controller_answers_or_died() {
    [ ! -e "/proc/$1/exe" ] || { [ -n "$(ss -Hltn 'sport = :16817')" ] && scontrol show partition debug; }
}

restart_controller() {
    local pid wrapper preload=()
    stop_daemon slurmctld
    # 24.11.5 can crash as it starts if it has messages for slurmdbd left to send.
    rm -f "$STATE/save/dbd.messages"
    forget_mixed_nodes "$1"
    write_slurm_conf "$@"
    if [[ $1 == mixed* ]]; then
        cc -Wall -Wextra -Werror -shared -fPIC -o "$STATE/plugins/short_sleep.so" "${SELF%/*}/short_sleep.c"
        preload=(env "LD_PRELOAD=$STATE/plugins/short_sleep.so")
    fi
    read -ra wrapper <<<"${JOBWEIR_LAB_WRAPPER:-}"
    # The tests remove saved jobs and nodes, and newer releases then start only with -i.
    start_daemon slurmctld "${preload[@]}" "${wrapper[@]}" slurmctld -D -i
    pid=$!
    wait_for controller_answers_or_died "$pid"
    if [ ! -e "/proc/$pid/exe" ]; then
        tail -n 8 "$STATE/log/slurmctld.out" >&2
        die "slurmctld did not start"
    fi
    # Power saving runs once, a second after the start, and shows no sign of it. It must find no node allocated.
    [[ $1 != mixed* ]] || sleep 2
}

real_node_is_idle() {
    [ "$(sinfo --noheader --partition=real --format=%t)" = idle ]
}

start_node() {
    stop_daemon slurmd
    start_daemon slurmd slurmd -D -N real1 -d "$BASE/bin/slurmstepd"
    wait_for real_node_is_idle
}

boot() {
    ip link set lo up
    # getaddrinfo with AI_ADDRCONFIG wants an address other than 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    # 22.05 sends each message in two parts. With delayed acknowledgements, one sacctmgr takes 0.4 s.
    ip route change local 127.0.0.1 dev lo table local proto kernel scope host src 127.0.0.1 quickack 1 || true
    confine_name_lookups
    add_users
    # With auth/slurm, slurmctld keeps a socket there.
    mount -t tmpfs none /run
    install -d -o slurm /run/slurmctld
    write_slurmdbd_conf
    write_slurm_conf small
    start_munge
    start_database
    start_daemon slurmdbd slurmdbd -D
    wait_for sacctmgr --noheader show cluster
    add_accounts >"$STATE/log/sacctmgr.out" 2>&1
    restart_controller small
    start_node
}

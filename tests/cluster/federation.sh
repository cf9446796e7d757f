# shellcheck shell=bash
# A federation of two small clusters beside the main one. It borrows that one's users, MUNGE, MariaDB
# server and plugins, but has a slurmdbd and a database of its own, so it leaves no trace in accounting.

SIBLINGS=(cori edison)

# Runs a function for one of the federation's daemons. Each has a folder, and finds its files through SLURM_CONF.
as_member() {
    local name=$1
    local folder=$STATE/federation/$name
    shift
    SLURM_CONF=$folder/slurm.conf "$@" "$name" "$folder"
}

write_sibling_conf() {
    local port=$1 name=$2 folder=$3
    mkdir -p "$folder/save"
    chown slurm "$folder" "$folder/save"
    cat >"$folder/slurm.conf" <<EOF
ClusterName=$name
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
SlurmUser=slurm
AuthType=auth/munge
AuthInfo=socket=$MUNGE_SOCKET
PluginDir=$STATE/plugins:$BASE/lib
JobSubmitPlugins=jobweir
StateSaveLocation=$folder/save
SlurmctldPidFile=$folder/slurmctld.lock
SlurmctldLogFile=$folder/slurmctld.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=16849
AccountingStoragePass=$MUNGE_SOCKET
AccountingStorageEnforce=associations
SlurmdTimeout=0
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=864000
PrivateData=cloud
NodeName=hsw[0001-0020] State=CLOUD Port=16830 CPUs=48 RealMemory=64000
PartitionName=regular Nodes=ALL Default=YES MaxTime=2-0 DefaultTime=10
EOF
}

start_federation_dbd() {
    local folder=$2
    mkdir -p "$folder"
    chown slurm "$folder"
    sed -e 's/^DbdPort=.*/DbdPort=16849/' -e "/^\(Pid\|Log\)File=/s,=.*/,=$folder/," \
        "$STATE/etc/slurmdbd.conf" >"$folder/slurmdbd.conf"
    echo StorageLoc=federation >>"$folder/slurmdbd.conf"
    chown slurm "$folder/slurmdbd.conf"
    chmod 600 "$folder/slurmdbd.conf"
    start_daemon "federation-$1" slurmdbd -D
}

add_siblings() {
    wait_for sacctmgr --noheader show cluster
    sacctmgr -i add cluster "${SIBLINGS[@]}"
    sacctmgr -i add account m1
    sacctmgr -i add user alice account=m1
}

# Only once the controllers have registered: 22.05 never gets in step with a sibling whose version it did not know.
add_federation() {
    local name
    for name in "${SIBLINGS[@]}"; do
        wait_for is_registered "$name"
    done
    sacctmgr -i add federation nersc clusters="$(IFS=, && echo "${SIBLINGS[*]}")"
}

start_sibling() {
    start_daemon "federation-$1" slurmctld -D
    wait_for is_listening "$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")"
    wait_for scontrol show partition regular
}

is_listening() {
    [ -n "$(ss -Hltn "sport = :$1")" ]
}

is_registered() {
    sacctmgr --noheader --parsable2 show cluster "$1" format=ControlPort | grep -q '^[1-9]'
}

is_in_step() {
    scontrol show federation | grep -q '^Sibling:.*PersistConnSend/Recv:Yes/Yes Synced:Yes'
}

stop_member() {
    stop_daemon "federation-$1"
}

# Each sibling's policy must be in $STATE/federation/NAME already.
federate() {
    local name port=16840
    stop_federation
    sql 'drop database if exists federation'
    for name in "${SIBLINGS[@]}"; do
        rm -rf "${STATE:?}/federation/$name/save"
        as_member "$name" write_sibling_conf $((port += 1))
    done
    as_member dbd start_federation_dbd
    as_member "${SIBLINGS[0]}" add_siblings >"$STATE/log/federation.out" 2>&1
    for name in "${SIBLINGS[@]}"; do
        as_member "$name" start_sibling
    done
    as_member "${SIBLINGS[0]}" add_federation >>"$STATE/log/federation.out" 2>&1
    for name in "${SIBLINGS[@]}"; do
        as_member "$name" wait_for is_in_step
    done
}

stop_federation() {
    local name
    for name in "${SIBLINGS[@]}" dbd; do
        as_member "$name" stop_member
    done
}

dissolve() {
    stop_federation
    sql 'drop database if exists federation'
}

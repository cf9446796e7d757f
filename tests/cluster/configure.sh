# shellcheck shell=bash
# Writes a cluster's configuration, but for the nodes and partitions of its shape.

write_slurmdbd_conf() {
    cat >"$STATE/etc/slurmdbd.conf" <<EOF
AuthType=auth/munge
AuthInfo=socket=$MUNGE_SOCKET
DbdHost=$(hostname -s)
DbdAddr=127.0.0.1
DbdPort=16819
SlurmUser=slurm
PluginDir=$BASE/lib
PidFile=$STATE/run/slurmdbd.lock
LogFile=$STATE/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=13306
StorageUser=slurm
StoragePass=test
EOF
    chown slurm "$STATE/etc/slurmdbd.conf"
    chmod 600 "$STATE/etc/slurmdbd.conf"
}

# Takes the shape, then lines to add.
write_slurm_conf() {
    local line
    cat >"$SLURM_CONF" <<EOF
ClusterName=cori
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=slurm
AuthType=auth/munge
AuthInfo=socket=$MUNGE_SOCKET
PluginDir=$STATE/plugins:$BASE/lib
StateSaveLocation=$STATE/save
SlurmdSpoolDir=$STATE/spool
SlurmctldPidFile=$STATE/run/slurmctld.lock
SlurmdPidFile=$STATE/run/slurmd.lock
SlurmctldLogFile=$STATE/log/slurmctld.log
SlurmdLogFile=$STATE/log/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=1000
PriorityWeightQOS=10000
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=16819
AccountingStoragePass=$MUNGE_SOCKET
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/craynetwork,gres/gpu
AccountingStoreFlags=job_comment,job_script,job_env
GresTypes=craynetwork,gpu
Licenses=SCRATCH:1000000,project:1000000,matlab:16
ScronParameters=enable
MaxJobCount=100000
DefMemPerCPU=100
SlurmdTimeout=0
SlurmdParameters=config_overrides
ReturnToService=2
DebugFlags=NO_CONF_HASH

# All nodes but real1 are make-believe. As powered-down cloud nodes they are not pinged, yet
# they can be scheduled. A job that is given one never starts, so tests should hold their jobs.
# Nothing listens on their port.
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=864000
ResumeTimeout=3600
EOF
    echo 'NodeName=real1 Name=craynetwork Count=4 Flags=CountOnly' >"$STATE/etc/gres.conf"
    add_shape "$1"
    cat >>"$SLURM_CONF" <<EOF
NodeName=real1 NodeAddr=127.0.0.1 NodeHostname=$(hostname -s) CPUs=8 RealMemory=8000 Features=real Gres=craynetwork:4
PartitionName=real Nodes=real1 MaxTime=60
EOF
    for line in "${@:2}"; do
        # Every command complains of a setting that is there twice.
        case $line in
            SelectTypeParameters=* | AccountingStorageEnforce=*) sed -i "/^${line%%=*}=/d" "$SLURM_CONF" ;;
        esac
        echo "$line" >>"$SLURM_CONF"
    done
    if [[ $(sinfo --version) == *" 22.05."* ]]; then
        # 22.05 hides powered-down cloud nodes without this.
        sed -i '/^PrivateData=/s/$/,cloud/' "$SLURM_CONF"
        grep -q '^PrivateData=' "$SLURM_CONF" || echo 'PrivateData=cloud' >>"$SLURM_CONF"
    else
        echo 'CgroupPlugin=disabled' >"$STATE/etc/cgroup.conf"
    fi
}

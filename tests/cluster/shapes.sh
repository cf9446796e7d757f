# shellcheck shell=bash
# The make-believe nodes and the partitions of each shape of cluster.

# Takes the knl, haswell and v100 nodes, and optionally one number of threads for every core.
add_nodes() {
    local cloud='State=CLOUD Port=16830' threads=${4:-}
    cat >>"$SLURM_CONF" <<EOF
NodeName=$1 $cloud Sockets=1 CoresPerSocket=68 ThreadsPerCore=${threads:-4} RealMemory=96000 TmpDisk=4096 Features=knl,quad,cache Gres=craynetwork:4
NodeName=$2 $cloud Sockets=2 CoresPerSocket=16 ThreadsPerCore=${threads:-2} RealMemory=128000 TmpDisk=4096 Features=haswell,shared Gres=craynetwork:4
EOF
    add_gpu_nodes "$3" v100:8 "$threads"
}

add_gpu_nodes() {
    local hardware="Sockets=2 CoresPerSocket=20 ThreadsPerCore=${3:-2} RealMemory=384000"
    echo "NodeName=$1 State=CLOUD Port=16830 $hardware Features=gpu Gres=gpu:$2,craynetwork:4" >>"$SLURM_CONF"
}

add_cori_shape() {
    local knl=$1 haswell=$2
    local compute=$knl,$haswell
    add_nodes "$knl" "$haswell" 'gpu[01-18]'
    cat >>"$SLURM_CONF" <<EOF
PartitionName=debug Nodes=$compute Default=YES MaxTime=30 DefaultTime=10 OverSubscribe=EXCLUSIVE
PartitionName=regular Nodes=$compute MaxTime=2-0 DefaultTime=10 OverSubscribe=EXCLUSIVE
PartitionName=regularx Nodes=$compute MaxTime=2-0 DefaultTime=10 OverSubscribe=EXCLUSIVE
PartitionName=knl Nodes=$knl MaxTime=2-0 DefaultTime=10 OverSubscribe=EXCLUSIVE
PartitionName=knl_reboot Nodes=$knl MaxTime=2-0 DefaultTime=10 OverSubscribe=EXCLUSIVE
PartitionName=shared Nodes=hsw[0001-0060] MaxTime=2-0 DefaultTime=10 MaxNodes=1
PartitionName=resv Nodes=$compute Hidden=YES
PartitionName=resv_shared Nodes=$compute Hidden=YES
PartitionName=gpu Nodes=gpu[01-18] MaxTime=4:00:00
EOF
}

# Takes the nodes: knl, haswell of the partition "cpu", haswell of "mixed", v100 and a100; then the threads, if any.
# Power saving does not run again after the start, so a node that a cancelled job had is free again at once.
add_mixed_shape() {
    local knl=$1 cpu="Nodes=$2 MaxTime=7-0" v100=$4 a100=$5 threads=${6:-}
    mkdir -p "$STATE/dev"
    touch "$STATE"/dev/gpu{0..7}
    cat >>"$STATE/etc/gres.conf" <<EOF
NodeName=$v100 Name=gpu Type=v100 File=$STATE/dev/gpu[0-7]
NodeName=$a100 Name=gpu Type=a100 File=$STATE/dev/gpu[0-3]
EOF
    add_nodes "$knl" "$2,$3" "$v100" "$threads"
    add_gpu_nodes "$a100" a100:4 "$threads"
    cat >>"$SLURM_CONF" <<EOF
NodeName=spare State=CLOUD Port=16830 CPUs=1 RealMemory=1000
SlurmctldParameters=power_save_interval=30000,power_save_min_interval=30000
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
AllowSpecResourcesUsage=YES
MessageTimeout=30
MinJobAge=10

PartitionName=debug $cpu DefaultTime=10 Default=YES
PartitionName=cpu $cpu DefaultTime=60
PartitionName=long $cpu DefaultTime=2-0
PartitionName=short $cpu DefaultTime=10
PartitionName=whole $cpu DefaultTime=60 OverSubscribe=EXCLUSIVE
PartitionName=memcap $cpu DefaultTime=60 MaxMemPerCPU=2000
PartitionName=memdef $cpu DefaultTime=60 DefMemPerCPU=2000
PartitionName=memnode $cpu DefaultTime=60 DefMemPerNode=16000
PartitionName=few $cpu DefaultTime=60 MaxNodes=4
PartitionName=old $cpu State=INACTIVE Alternate=gpu
PartitionName=mixed Nodes=$3,$knl MaxTime=7-0 DefaultTime=60
PartitionName=gpu Nodes=$v100,$a100 MaxTime=4:00:00
PartitionName=gpudef Nodes=$v100 MaxTime=4:00:00 DefCpuPerGPU=10 DefMemPerGPU=40000
PartitionName=all Nodes=$knl,$2,$3,$v100,$a100 MaxTime=7-0 DefaultTime=60
PartitionName=spare Nodes=spare MaxTime=60
EOF
}

add_shape() {
    local mixed=('knl[0001-0012]' 'hsw[0001-0032]' 'hsw[0033-0040]' 'gpu[01-10]' 'gpu[11-14]')
    case $1 in
        full) add_cori_shape 'knl[0001-9685]' 'hsw[0001-2385]' ;;
        small) add_cori_shape 'knl[0001-0400]' 'hsw[0001-0100]' ;;
        mixed) add_mixed_shape "${mixed[@]}" ;;
        mixed-one-thread) add_mixed_shape "${mixed[@]}" 1 ;;
        mixed-large) add_mixed_shape 'knl[0001-0100]' 'hsw[0001-0400]' 'hsw[0401-0500]' 'gpu[01-14]' 'gpu[15-18]' ;;
        *) die "unknown shape '$1'; use full, small, mixed, mixed-one-thread or mixed-large" ;;
    esac
}

# Takes the next shape. The mixed ones give other hardware the same names, and 22.05 would not allocate again
# the nodes that it has saved as powering up.
forget_mixed_nodes() {
    if [[ $1 == mixed* ]] || grep -q '^NodeName=spare ' "$SLURM_CONF"; then
        rm -f "$STATE"/save/node_state*
    fi
}

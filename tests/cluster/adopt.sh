# shellcheck shell=bash
# Takes a Slurm that is already built, by links to its programs, plugins, headers and source.

HOST_COMMANDS=(cc curl ip logrotate mariadb mariadb-install-db mariadbd munge munged nsenter patchelf setpriv ss unshare)

need_host_commands() {
    local name
    if grep -qx ID=debian /etc/os-release; then
        install_host_packages
    fi
    for name in "${HOST_COMMANDS[@]}"; do
        command -v "$name" >/dev/null || die "the cluster needs the command '$name'"
    done
}

link_programs() {
    local prefix=$1 name program
    for name in "${DAEMONS[@]}" "${CLIENTS[@]}"; do
        for program in "$prefix"/{bin,sbin}/"$name"; do
            [ ! -x "$program" ] || ln -sf "$program" "$BASE/bin"
        done
        # Only its own tests need slurmrestd, which many sites do not build.
        [ -e "$BASE/bin/$name" ] || [ "$name" = slurmrestd ] || die "there is no bin/$name or sbin/$name in $prefix"
    done
}

# Leaves out an adapter that the site has installed, since some tests need there to be none.
link_plugins() {
    local prefix=$1 folder
    for folder in "$prefix"/{lib64,lib,lib/"$HOSTTYPE"-linux-gnu}/{slurm,slurm-wlm}; do
        if [ -e "$folder/accounting_storage_mysql.so" ]; then
            ln -s "$folder"/*.so "$BASE/lib"
            rm -f "$BASE/lib/job_submit_jobweir.so"
            return
        fi
    done
    die "there is no lib/slurm/accounting_storage_mysql.so or the like in $prefix; Slurm must be built with MySQL"
}

adopt() {
    local prefix=${JOBWEIR_SLURM_PREFIX:-} source=${JOBWEIR_SLURM_SOURCE:-}
    [[ $prefix == /* ]] || die "set JOBWEIR_SLURM_PREFIX to the absolute path under which Slurm is installed"
    [[ $source == /* ]] || die "set JOBWEIR_SLURM_SOURCE to the absolute path of the tree that Slurm was built from"
    [ -f "$prefix/include/slurm/slurm_version.h" ] || die "there is no include/slurm/slurm_version.h in $prefix"
    [ -f "$source/src/slurmctld/slurmctld.h" ] || die "$source is not Slurm's source tree"
    need_host_commands
    rm -rf "${BASE:?}"/{bin,include,lib,source}
    mkdir -p "$BASE"/{bin,include,lib}
    link_programs "$prefix"
    link_plugins "$prefix"
    cp -rL "$prefix/include/slurm" "$BASE/include"
    ln -s "$source" "$BASE/source"
}

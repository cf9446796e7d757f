# shellcheck shell=bash
# Downloads Slurm from a Debian suite and unpacks it with its own C library, to run in place.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
HOST_PACKAGES=(
    curl debian-archive-keyring dpkg-dev iproute2 logrotate mariadb-client-core mariadb-server-core
    mount munge patchelf util-linux
)
SLURM_PACKAGES=(
    slurmctld slurmdbd slurmd slurmrestd slurm-client libslurm-dev
    slurm-wlm-basic-plugins slurm-wlm-mysql-plugin liblua5.1-0 libc6-dbg
)

install_host_packages() {
    local package
    local missing=()
    for package in "${HOST_PACKAGES[@]}"; do
        if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            missing+=("$package")
        fi
    done
    if [ ${#missing[@]} -gt 0 ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
    fi
}

# Prints the main Debian archive that this machine's apt uses, or nothing if apt has no lists yet.
debian_mirror() {
    # shellcheck disable=SC2016  # apt expands this, not the shell
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# apt-get with its own sources, lists and cache, and with nothing installed.
private_apt() {
    apt-get -qq \
        -o Dir::Etc::sourcelist="$BASE/apt/sources.list" \
        -o Dir::Etc::sourceparts="$BASE/apt/empty" \
        -o Dir::State::lists="$BASE/apt/lists" \
        -o Dir::State::status="$BASE/apt/status" \
        -o Dir::State::extended_states="$BASE/apt/extended_states" \
        -o Dir::Cache="$BASE/apt/cache" \
        -o APT::Sandbox::User=root \
        -o Acquire::Languages=none \
        -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false \
        "$@"
}

prepare_private_apt() {
    local mirror
    mirror=$(debian_mirror)
    if [ -z "$mirror" ]; then
        apt-get update -qq
        mirror=$(debian_mirror)
    fi
    [ -n "$mirror" ] || die "apt is not configured with a Debian archive"
    mkdir -p "$BASE"/apt/{empty,lists/partial,cache/archives/partial}
    : >"$BASE/apt/status"
    printf '%s [signed-by=%s] %s %s main\n' \
        deb "$KEYRING" "$mirror" "$SUITE" \
        deb-src "$KEYRING" "$mirror" "$SUITE" >"$BASE/apt/sources.list"
    private_apt update
}

# Unpacks Slurm and all that it depends on. No maintainer script runs.
unpack_binaries() {
    local dir deb
    private_apt install -y --download-only --no-install-recommends "${SLURM_PACKAGES[@]}"
    for dir in bin sbin lib lib64; do
        mkdir -p "$ROOT/usr/$dir"
        ln -s "usr/$dir" "$ROOT/$dir"
    done
    for deb in "$BASE"/apt/cache/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$ROOT"
    done
    # Only Slurm's headers: those of the suite's C library must not shadow this machine's.
    mkdir "$BASE/include"
    cp -r "$ROOT/usr/include/slurm" "$BASE/include"
}

# Points the programs at the suite's own loader and libraries, and links them into $BASE/bin.
# A chroot or a wrapper would not do, because slurmctld executes itself again to reconfigure.
relocate_binaries() {
    local name program plugin loader
    mkdir -p "$BASE/bin"
    for name in "${DAEMONS[@]}" "${CLIENTS[@]}"; do
        for program in "$ROOT/usr/sbin/$name-wlm" "$ROOT/usr/sbin/$name" "$ROOT/usr/bin/$name"; do
            if [ -f "$program" ] && [ ! -L "$program" ]; then
                loader=$(basename "$(patchelf --print-interpreter "$program")")
                patchelf --set-interpreter "$LIBS/$loader" "$program"
                patchelf --force-rpath --set-rpath "$LIBS/slurm-wlm:$LIBS" "$program"
                ln -sf "$program" "$BASE/bin/$name"
            fi
        done
    done
    ln -s "$LIBS/slurm-wlm" "$BASE/lib"
    for plugin in "$LIBS"/slurm-wlm/*.so; do
        if [ -n "$(patchelf --print-rpath "$plugin")" ]; then
            patchelf --remove-rpath "$plugin"
        fi
    done
}

# Valgrind needs the loader's symbols, and outside /usr/lib/debug it looks for them only beside the loader.
link_loader_symbols() {
    local loader id
    loader=$(patchelf --print-interpreter "$BASE/bin/slurmctld")
    id=$(readelf --notes "$loader" | sed -n 's/.*Build ID: //p')
    ln -sf "$ROOT/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" "$LIBS"
}

# The tree that the binaries were built from, with Debian's patches applied.
unpack_source() {
    mkdir "$BASE/apt/source"
    (cd "$BASE/apt/source" && private_apt source --download-only slurm-wlm)
    # apt has checked the files against the signed index.
    dpkg-source --no-check --no-copy -x "$BASE"/apt/source/*.dsc "$BASE/source" >/dev/null 2>&1
}

fetch() {
    ROOT=$BASE/root
    LIBS=$ROOT/usr/lib/$HOSTTYPE-linux-gnu
    install_host_packages
    if ! grep -qsxF "${SLURM_PACKAGES[*]}" "$BASE/fetched"; then
        rm -rf "${BASE:?}"/{apt,bin,include,lib,root,source}
        prepare_private_apt
        unpack_binaries
        relocate_binaries
        link_loader_symbols
        unpack_source
        rm -rf "$BASE/apt"
        echo "${SLURM_PACKAGES[*]}" >"$BASE/fetched"
    fi
}

# Packs the files that packaging/rpm has laid down. One package serves RHEL 8 and later, whatever machine builds it.

# What rpm 4.14 reads, in FIPS mode too.
%global _rpmformat 4
%global _binary_payload w6.gzdio
%global _binary_filedigest_algorithm 8
# The files go in as they are, the same as in the tarball.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none

Name: jobweir
Version: %{jobweir_version}
Release: 1
Summary: Job admission engine for Slurm
License: MIT OR Apache-2.0
# Only the adapter loads the library, by its path.
AutoProv: no
Suggests: bzip2, gcc, logrotate, rpm-build, tar

%description
A policy decides, inside slurmctld, which jobs are accepted and what is
changed in them. The same engine explains, tests and proves it offline.

On a controller, "jobweir plugin build" compiles the small adapter that
slurmctld loads, for the installed release of Slurm.

%install
mkdir -p "%{buildroot}"
cp -a "%{_topdir}/files/." "%{buildroot}"
cd "%{buildroot}/usr"
# rpm finds the dependencies only of a library that is executable.
install -D -m 755 lib/libjobweir.so lib64/libjobweir.so
rm lib/libjobweir.so
mkdir -p share/licenses/jobweir
mv share/doc/jobweir/LICENSE-* share/doc/jobweir/THIRD-PARTY.gz share/licenses/jobweir

%files
%defattr(-,root,root,755)
/usr/bin/jobweir
/usr/lib64/libjobweir.so
/usr/lib/jobweir
/usr/share/bash-completion/completions/jobweir
/usr/share/fish/vendor_completions.d/jobweir.fish
/usr/share/zsh/site-functions/_jobweir
%doc /usr/share/doc/jobweir
%doc /usr/share/man/man1/*
%license /usr/share/licenses/jobweir
%config(noreplace) /etc/logrotate.d/jobweir

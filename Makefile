# Every target uses the release profile and the whole workspace, so that wasmtime is compiled once.

PREFIX ?= /usr/local
CARGO ?= cargo
BUILT := $(or $(CARGO_TARGET_DIR),target)/release
WORKSPACE := --release --workspace --locked
SCRIPTS := .ci/run tests/run tests/cluster/cluster $(wildcard tests/cluster/*.sh)

.PHONY: build install test lint bench

build:
	$(CARGO) build $(WORKSPACE)

# By rename: writing over a library that slurmctld has loaded would crash it.
install: build
	install -D -m 755 "$(BUILT)/jobweir" "$(DESTDIR)$(PREFIX)/bin/.jobweir.new"
	install -D -m 755 "$(BUILT)/libjobweir.so" "$(DESTDIR)$(PREFIX)/lib/.libjobweir.so.new"
	mv -f "$(DESTDIR)$(PREFIX)/bin/.jobweir.new" "$(DESTDIR)$(PREFIX)/bin/jobweir"
	mv -f "$(DESTDIR)$(PREFIX)/lib/.libjobweir.so.new" "$(DESTDIR)$(PREFIX)/lib/libjobweir.so"

test:
	tests/run

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	shellcheck -x $(SCRIPTS)

bench:
	$(CARGO) bench --workspace --locked --bench '*'

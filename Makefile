# Every target uses the release profile and the whole workspace, so that wasmtime is compiled once.

PREFIX ?= /usr/local
CARGO ?= cargo
BUILT := $(or $(CARGO_TARGET_DIR),target)/release
WORKSPACE := --release --workspace --locked
# Part of the SDK exists only in WebAssembly, and another rustc may build that.
GUESTS := -p jobweir-guest -p jobweir-cori -p jobweir-probe --target wasm32-unknown-unknown \
	--target-dir $(or $(CARGO_TARGET_DIR),target)/guest-lint
SCRIPTS := .ci/run tests/run tests/browser/picture tests/guest-rustc tests/cluster/cluster $(wildcard tests/cluster/*.sh)

.PHONY: build install test soak lint bench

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

# The long form of a test that `make test` runs briefly.
soak:
	JOBWEIR_SOAK=full tests/run --nocapture controller::soak::

# The C adapter is compiled with warnings denied by the tests, which have Slurm's source.
lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	tools=$$(tests/guest-rustc) && PATH=$${tools%/*}:$$PATH cargo clippy --release --locked $(GUESTS) -- -D warnings
	shellcheck -x $(SCRIPTS)

bench: build
	$(CARGO) bench --workspace --locked --bench '*'

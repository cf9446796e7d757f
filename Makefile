# Every target uses the release profile and the whole workspace, so that wasmtime is compiled once.

PREFIX ?= /usr/local
CARGO ?= cargo
BUILT := $(or $(CARGO_TARGET_DIR),target)/release
# The programs look for Lua in ../lib/jobweir, from their own folder.
LUA := $(or $(CARGO_TARGET_DIR),target)/lib/jobweir
WORKSPACE := --release --workspace --locked
# Part of the SDK exists only in WebAssembly, and another rustc may build that.
GUESTS := -p jobweir-guest -p jobweir-cori -p jobweir-probe --target wasm32-unknown-unknown \
	--target-dir $(or $(CARGO_TARGET_DIR),target)/guest-lint
SCRIPTS := .ci/run benches/lua-libraries tests/run tests/adapter-releases tests/browser/picture tests/guest-clang tests/guest-lint tests/guest-rustc tests/guest-tools tests/cluster/cluster $(wildcard tests/cluster/*.sh)

.PHONY: build install test soak lint lint-c bench
.DELETE_ON_ERROR:

build: $(LUA)/lua-5.1.wasm
	$(CARGO) build $(WORKSPACE)

# Makes every version of Lua or, without clang 22, a note that says how to get it.
$(LUA)/lua-5.1.wasm: $(shell find guest-lua -type f) wit/extension.wit Cargo.lock
	$(CARGO) build $(WORKSPACE) --bin build-lua
	"$(BUILT)/build-lua" "$(LUA)"

# By rename: writing over a library that slurmctld has loaded would crash it.
install: build
	for lua in "$(LUA)"/lua-*.wasm; do \
		[ ! -e "$$lua" ] || install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/jobweir" "$$lua" || exit; \
	done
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
lint: lint-c
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	tools=$$(tests/guest-rustc) && PATH=$${tools%/*}:$$PATH cargo clippy --release --locked $(GUESTS) -- -D warnings
	clang=$$(tests/guest-clang) && CLANG=$$clang CLANG_FLAGS=-Werror $(MAKE) -B $(LUA)/lua-5.1.wasm
	test -f $(LUA)/lua-5.1.wasm
	tests/guest-lint
	shellcheck -x $(SCRIPTS)

# The C SDK needs its generated bindings, so jobweir itself runs the compiler.
lint-c:
	tests/guest-clang
	$(MAKE) build
	for guest in guest-sdk/templates/c tests/guests/conformance/c; do \
		mkdir -p "$(BUILT)/lint-c" && cp $$guest/extension.c "$(BUILT)/lint-c" && \
		CLANG_FLAGS=-Werror "$(BUILT)/jobweir" extension build "$(BUILT)/lint-c" || exit; \
	done

bench:
	benches/lua-libraries
	tests/guest-clang
	$(MAKE) build
	tools=$$(tests/guest-tools) && rustc=$$(tests/guest-rustc) && PATH=$$tools:$$PATH JOBWEIR_GUEST_RUSTC=$$rustc \
		$(CARGO) bench --workspace --locked --bench '*'

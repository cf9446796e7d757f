# Every target builds the whole workspace, so that wasmtime is compiled once for each profile.
# `make lint` and `make test` use only the dev profile. `make install PROFILE=dev` installs what they built.

PREFIX ?= /usr/local
SYSCONFDIR ?= $(PREFIX)/etc
CARGO ?= cargo
PROFILE = release
TARGET := $(or $(CARGO_TARGET_DIR),target)
BUILT = $(TARGET)/$(PROFILE:dev=debug)
# The programs look for Lua in ../lib/jobweir, from their own folder.
LUA := $(TARGET)/lib/jobweir
WORKSPACE = --profile $(PROFILE) --workspace --locked
# Part of the SDK exists only in WebAssembly, and another rustc may build that.
# The dev profile would spend minutes optimising its macros.
GUESTS := --release -p jobweir-guest -p jobweir-cori -p jobweir-probe --target wasm32-unknown-unknown \
	--target-dir $(TARGET)/guest-lint
# These crates must stay usable in a browser.
PORTABLE := --release -p jobweir-policy -p jobweir-clients -p jobweir-explain --target wasm32-unknown-unknown \
	--target-dir $(TARGET)/guest-lint
SCRIPTS := .ci/run benches/lua-libraries tests/run tests/adapter-releases tests/browser/picture tests/fuzz/run tests/guest-clang tests/guest-go tests/guest-lint tests/guest-rustc tests/guest-tools tests/valgrind tests/cluster/cluster $(filter-out %.rs %.spec,$(wildcard tests/cluster/*.sh packaging/*))

.PHONY: build generate install uninstall dist tarball deb rpm for-glibc-2.28 with-lua test release-check soak lint lint-c bench
.DELETE_ON_ERROR:

build: $(LUA)/lua-5.1.wasm
	$(CARGO) build $(WORKSPACE)

# Makes every version of Lua or, without clang 22, a note that says how to get it.
$(LUA)/lua-5.1.wasm: $(shell find guest-lua -type f) Cargo.lock
	$(CARGO) build $(WORKSPACE) --bin build-lua
	"$(BUILT)/build-lua" "$(LUA)"

install: build
	packaging/install "$(BUILT)" "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(SYSCONFDIR)"

# This leaves the logrotate file, which the site has edited and the journal still needs, and an adapter in lib/jobweir.
uninstall:
	cd "$(DESTDIR)$(PREFIX)/" && rm -rf bin/jobweir lib/libjobweir.so lib/jobweir/lua-*.wasm share/doc/jobweir \
		share/man/man1/jobweir.1.gz share/man/man1/jobweir-*.1.gz share/bash-completion/completions/jobweir \
		share/fish/vendor_completions.d/jobweir.fish share/zsh/site-functions/_jobweir
	rmdir "$(DESTDIR)$(PREFIX)/lib/jobweir" 2>/dev/null || true

dist: tarball deb rpm

tarball deb rpm for-glibc-2.28 with-lua: override PROFILE = release
tarball deb rpm: for-glibc-2.28
	packaging/$@ "$(BUILT)" "$(TARGET)/dist"

# Of what `make` has built, this compiles only the command's and the library's own crates again.
for-glibc-2.28: with-lua
	sysroot=$$(packaging/sysroot) && JOBWEIR_SYSROOT=$$sysroot $(CARGO) build $(WORKSPACE)
	packaging/check-glibc "$(BUILT)/jobweir" "$(BUILT)/libjobweir.so"

# Without clang, Lua is either missing or left from older sources.
with-lua: $(LUA)/lua-5.1.wasm
	@MAKEFLAGS= $(MAKE) --no-print-directory --question "$<" && test -f "$(LUA)/lua-5.4.wasm" || \
		{ echo "error: a package must hold Lua, which was not built; install clang 22, as the note above says" >&2; exit 1; }

# What every change must pass, with `make lint`.
test:
	tests/run

# What a release must pass.
release-check: lint
	JOBWEIR_TIER=full tests/run

soak:
	JOBWEIR_TIER=full tests/run --nocapture controller::soak::

lint lint-c: override PROFILE = dev

# The C adapter is compiled with warnings denied by the tests, which have Slurm's source.
lint: lint-c
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	tools=$$(tests/guest-rustc) && PATH=$${tools%/*}:$$PATH cargo clippy --locked $(GUESTS) -- -D warnings
	tools=$$(tests/guest-rustc) && PATH=$${tools%/*}:$$PATH cargo check --locked $(PORTABLE)
	tests/guest-lint
	shellcheck -x $(SCRIPTS)

# The C SDK needs its generated bindings, so jobweir itself runs the compiler.
lint-c:
	$(CARGO) build $(WORKSPACE)
	clang=$$(tests/guest-clang) && CLANG=$$clang CLANG_FLAGS=-Werror $(MAKE) -B PROFILE=dev $(LUA)/lua-5.1.wasm
	test -f $(LUA)/lua-5.1.wasm
	for guest in guest-sdk/templates/c tests/guests/conformance/c; do \
		mkdir -p "$(BUILT)/lint-c" && cp $$guest/extension.c "$(BUILT)/lint-c" && \
		CLANG_FLAGS=-Werror "$(BUILT)/jobweir" extension build "$(BUILT)/lint-c" || exit; \
	done

bench:
	benches/lua-libraries
	tests/guest-clang
	$(MAKE) build PROFILE=release
	tools=$$(tests/guest-tools) && rustc=$$(tests/guest-rustc) && go=$$(tests/guest-go) && \
		PATH=$$tools:$$PATH JOBWEIR_GUEST_RUSTC=$$rustc GO=$$go \
		$(CARGO) bench --workspace --locked --bench '*'

# The adapter's table, the SDKs' constants and the reference follow from the field table.
generate: override PROFILE = dev
generate:
	JOBWEIR_GENERATE=1 $(CARGO) test $(WORKSPACE) --test policy generated::
	$(CARGO) build $(WORKSPACE) --bins
	$(BUILT)/jobweir reference >docs/fields.md

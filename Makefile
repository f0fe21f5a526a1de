# Every Cargo command uses the release profile and one target folder, so HiGHS is compiled once.

# CBC links with zlib, though its package does not ask for it.
PACKAGES = cmake g++ libclang-dev pkg-config coinor-libcbc-dev zlib1g-dev
LLVM_PACKAGES = clang-22 llvm-22-dev
# LLVM 19 reads the MIR that release 0.1.0 kept.
COMPILER_PACKAGES = $(LLVM_PACKAGES) lld-22 llvm-19-dev \
    g++-i686-linux-gnu g++-aarch64-linux-gnu g++-riscv64-linux-gnu g++-arm-linux-gnueabihf \
    qemu-user qemu-system-misc gdb csmith libcsmith-dev googletest nlohmann-json3-dev python3
RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get

.PHONY: build demo test test-python bench programs csmith kernels compilers packages test-packages rust

build: packages rust
	cargo build --release --locked

# A results folder accepts only the program that began it, so the demo starts afresh.
demo: build
	rm -rf runs/demo
	cargo run --release --locked --quiet -- demo --out runs/demo

test: test-packages rust
	cargo test --release --locked --workspace --exclude regopt-python
	@$(MAKE) --no-print-directory test-python

target/venv: pyproject.toml
	python3 -c 'import ensurepip' 2>/dev/null || $(MAKE) packages PACKAGES=python3-venv
	python3 -m venv $@
	$@/bin/pip install --quiet ruff mypy pytest nbclient ipykernel numpy
	touch $@

# From the wheel, as users get it. pip builds that in this folder, and so with our HiGHS.
test-python: test-packages rust target/venv
	rm -rf target/wheel
	target/venv/bin/pip wheel --quiet --no-deps --wheel-dir target/wheel .
	target/venv/bin/pip uninstall --quiet --yes regopt
	target/venv/bin/pip install --quiet "$$(echo target/wheel/*.whl)[scip,gurobi]"
	cd target/wheel && ../venv/bin/python -m mypy.stubtest --ignore-disjoint-bases regopt._native
	target/venv/bin/pytest --quiet python/tests

# For example: make bench BENCH="--graph instances/challenge/139 --only copies"
bench: rust
	@$(MAKE) --no-print-directory packages PACKAGES="$(PACKAGES) $(LLVM_PACKAGES) python3" >&2
	@cargo build --release --locked --bin regopt --example time-library
	@benches/timing/timing.py $(BENCH)

include results/tables.mk

# For example: make programs METHODS="priority random" TARGETS=i686 REGISTERS="all 4"
SETUPS = $(if $(METHODS),--methods $(METHODS)) $(if $(TARGETS),--targets $(TARGETS)) \
    $(if $(REGISTERS),--registers $(REGISTERS)) $(if $(TIME_LIMIT),--time-limit $(TIME_LIMIT))

programs: compilers
	scripts/programs.py $(SETUPS) $(if $(PROGRAMS),--programs $(PROGRAMS))

csmith: compilers
	scripts/csmith.py $(SETUPS)

kernels: compilers
	cd instances/kernels && for target in x86-64 i686 aarch64 riscv64; do \
	    rm -rf $$target && for source in c/*.c; do \
	        $(CURDIR)/target/release/regopt cc --target $$target --keep-mir $$target -- \
	            -O2 -fno-ident -fno-unroll-loops -fno-vectorize -c $$source -o /dev/null || exit 1; \
	    done; rm -r $$target/.origins; \
	done

compilers: test-packages rust
	cargo build --release --locked --bin regopt --example random-cc

test-packages: PACKAGES += coinor-cbc graphviz librsvg2-bin chromium texlive-latex-base texlive-latex-recommended $(COMPILER_PACKAGES)
packages test-packages:
	@if ! command -v dpkg-query >/dev/null; then \
	    echo "This is not Debian or Ubuntu. Install the equivalents of: $(PACKAGES)" >&2; exit 0; \
	fi; \
	missing=$$(for package in $(PACKAGES); do \
	    dpkg-query -W -f '$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed || echo $$package; \
	done); \
	if [ -n "$$missing" ]; then \
	    echo Installing $$missing; \
	    $(APT) update && $(APT) install -y --no-install-recommends $$missing; \
	fi

# Debian's `cargo` is too old; its `cargo-web` is recent. A toolchain that is there is left alone.
rust:
	@if ! command -v cargo >/dev/null && command -v apt-get >/dev/null; then \
	    $(APT) update && $(APT) install -y --no-install-recommends cargo-web ca-certificates || true; \
	fi
	@found=$$(cargo --version 2>/dev/null | cut -d' ' -f2); \
	printf '%s\n' $(RUST) "$${found:-0}" | sort -C -V || { \
	    echo "regopt needs Rust $(RUST) or later, and found $${found:-none}." >&2; \
	    echo "Install rustup and run \`rustup default stable\`, or install cargo-web from Debian's security updates." >&2; \
	    exit 1; }

# One rule for each table in this folder. `make results` runs all, and `make results/NAME.md` one.

CHALLENGE = instances/challenge
SSA = instances/ssa
SQLITE = instances/programs/sources/libsqlite3-sys/sqlite3/sqlite3.c
JOBS = 2
REGOPT = target/release/regopt

# $(call run,EXPERIMENT,ARGUMENTS) starts afresh in $(RUNS), since a folder belongs to one build.
RUNS = runs/$(basename $@)
run = rm -rf $(RUNS) && $(REGOPT) $(or $(3),run) experiments/$(1).toml $(2) --jobs $(JOBS) --out $(RUNS)
# $(call keep,COMMANDS) replaces the table by their output, once they have succeeded.
keep = mkdir -p runs/results && ($(1)) >$(RUNS).md && mv $(RUNS).md $@

GRAPH_TABLES = heuristics-challenge heuristics-ssa exact-challenge root-gap root-gap-unsplit \
    grund-hack-times grund-hack-quality grund-hack-heuristics grund-hack-programs
PROOF_TABLES = functions-i686 functions-x86-64 functions-aarch64 functions-sqlite separated-and-full prices
BUILT_TABLES = built-size built-encodings built-speed built-prediction
FUNCTION_TABLES = $(PROOF_TABLES) \
    allocators-i686 allocators-x86-64 allocators-riscv64 spill-share network-flow-progress scaling
tables = $(patsubst %,results/%.md,$(1))

.PHONY: results ssa-graphs
# Timed runs must not share the cores.
.NOTPARALLEL:

results: $(call tables,$(GRAPH_TABLES) $(FUNCTION_TABLES) $(BUILT_TABLES) certificates timing beside-peers)

$(call tables,$(GRAPH_TABLES) $(FUNCTION_TABLES)): build
$(call tables,$(filter-out heuristics-ssa grund-hack-programs,$(GRAPH_TABLES))): | $(CHALLENGE)
$(call tables,$(FUNCTION_TABLES)): | instances/mir

results/heuristics-challenge.md:
	$(call keep,$(call run,heuristics,$(CHALLENGE)))

results/heuristics-ssa.md: | $(SSA)
	$(call keep,$(call run,heuristics,$(SSA)))

results/exact-challenge.md:
	$(call keep,$(call run,exact,$(CHALLENGE)))

$(call tables,root-gap root-gap-unsplit): results/%.md:
	$(call keep,$(call run,$*,$(CHALLENGE),cuts gap))

$(call tables,grund-hack-times grund-hack-quality grund-hack-heuristics): results/grund-hack-%.md:
	$(call keep,$(call run,grund-hack/$*,$(CHALLENGE)))
	$(if $(filter times,$*),$(REGOPT) report $(RUNS) >/dev/null && cp $(RUNS)/figures/proven.svg $(@:.md=.svg))

results/grund-hack-programs.md: | instances/ssa
	$(call keep,$(call run,grund-hack/programs) >/dev/null && $(REGOPT) report $(RUNS) --share)

$(call tables,$(PROOF_TABLES)): results/%.md:
	$(call keep,$(call run,$*) && echo && scripts/function_tables.py $(RUNS))

$(call tables,allocators-i686 allocators-x86-64 allocators-riscv64): results/%.md:
	$(call keep,$(call run,$*) >/dev/null && scripts/allocator_tables.py optimum $(RUNS))

results/spill-share.md:
	$(call keep,$(call run,spill-share) >/dev/null && scripts/allocator_tables.py spills $(RUNS))

results/network-flow-progress.md:
	$(call keep,$(call run,network-flow-progress) >/dev/null && scripts/allocator_tables.py progress $(RUNS))

results/functions-sqlite.md: | $(SQLITE)

# The seconds for each function are short, so that all four take about half an hour.
results/built-size.md: BUILT = --time-limit 0.2
results/built-encodings.md: BUILT = --time-limit 0.1 --programs zlib bzip2
results/built-speed.md: BUILT = --time-limit 3
$(call tables,$(BUILT_TABLES)): results/built-%.md: compilers
	$(MAKE) packages PACKAGES="valgrind libclang-rt-22-dev libnewlib-dev"
	$(call keep,scripts/built.py $* $(BUILT))

results/certificates.md: build | $(CHALLENGE) $(SSA) instances/held-out
	$(call keep,scripts/certificates.py instances/held-out/* $(CHALLENGE) $(SSA))

results/scaling.md:
	$(call keep,scripts/scaling.py instances/mir/x86-64 --method optimal --method chaitin-briggs --max-size 150)

results/timing.md: build | $(CHALLENGE)
	$(call keep,$(MAKE) --no-print-directory bench BENCH="--graph $(CHALLENGE)/139")

results/beside-peers.md: build target/ortools | $(CHALLENGE) $(SSA) instances/held-out
	$(call keep,target/ortools/bin/python benches/beside_peers.py --time-limit 10 instances/held-out/* $(CHALLENGE) $(SSA))

instances/challenge:
	@echo "There is no $@. Run \`regopt fetch\`, or name other graphs: make results CHALLENGE=FOLDER" >&2; exit 1

instances/mir:
	$(MAKE) programs METHODS=chaitin-briggs REGISTERS=all PROGRAMS="lua zlib bzip2 blake3"

$(SQLITE):
	$(MAKE) programs PROGRAMS=sqlite METHODS=chaitin-briggs REGISTERS=all TARGETS=x86-64

# Graphs that no method was tuned to, from a seeded sample of SQLite's functions.
instances/held-out: | build $(SQLITE)
	for target in x86-64 i686; do \
	    rm -rf runs/held-out && $(REGOPT) run experiments/held-out.toml --target $$target --out runs/held-out \
	        --method chordal:coalescer=none:graphs=$@/sqlite-$$target || exit 1; \
	done

instances/ssa:
	$(MAKE) ssa-graphs

# One folder of graphs for each program.
ssa-graphs: build | instances/mir
	rm -rf instances/ssa runs/ssa-graphs
	for program in lua zlib bzip2; do \
	    $(REGOPT) run instances/mir/i686/$$program --out runs/ssa-graphs/$$program \
	        --method chordal:coalescer=none:graphs=instances/ssa/$$program || exit 1; \
	done

target/ortools:
	$(MAKE) packages PACKAGES=python3-venv
	python3 -m venv $@ && $@/bin/pip install --quiet ortools python-sat || { rm -rf $@; exit 1; }

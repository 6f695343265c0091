# `make` builds build/sluice. `make help` lists the rest.

BUILD ?= build
CFLAGS ?= -O3 -g
PYTHON ?= /usr/bin/python3

LIBRARIES := libzmq yaml-0.1 openblas zlib libzstd libutf8proc jansson libxxhash sqlite3 libsodium
MSGPACK := $(shell pkg-config --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
INCLUDES = -I. $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) $(MSGPACK) libmicrohttpd))
LANGUAGE = -std=c17 -D_GNU_SOURCE -fopenmp $(INCLUDES)
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers
# With several OpenBLAS flavours installed, the run path picks the one that uses OpenMP.
OPENMP_BLAS = $(wildcard /usr/lib/$(shell $(CC) -print-multiarch)/openblas-openmp)
LDLIBS = -Wl,--as-needed $(foreach folder,$(OPENMP_BLAS),-L$(folder) -Xlinker -rpath=$(folder)) \
	$(shell pkg-config --libs $(LIBRARIES) $(MSGPACK)) -lm
PACKAGES = CC="$(CC)" PYTHON="$(PYTHON)" tools/packages.sh
PARALLEL = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
MAIN := tools/sluice/main.c
PRODUCT := $(filter-out $(MAIN),$(call sources,pipes filters tools/sluice))
FUZZ_TARGETS := $(call sources,tests/fuzz)
UNIT_TESTS := $(filter-out $(FUZZ_TARGETS),$(call sources,tests))
# For a filter outside the tree, tools/c stands in for the host. The linker takes what it needs.
GUEST := $(call sources,tools/c)
LIBRARY := $(GUEST) $(filter-out pipes/host.c pipes/stage.c pipes/report.c,$(call sources,pipes))

$(BUILD)/sluice: $(call objects,$(MAIN) $(PRODUCT)) | $(BUILD)/libsluice.a
	@ln -sfnr pipelines $(BUILD)/pipelines
	@echo "link $@"
	@$(CC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/unit-tests: $(call objects,$(UNIT_TESTS) $(PRODUCT))
	@echo "link $@"
	@$(CC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lcriterion -o $@

$(BUILD)/libsluice.a: $(call objects,$(LIBRARY))
	@rm -f $@
	@$(AR) qcs $@ $^

.PHONY: packages
packages:
	@$(PACKAGES) check build

$(BUILD)/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -fno-math-errno -fno-trapping-math -ffp-contract=fast $(CFLAGS) -MMD -MP -c $< -o $@

-include $(patsubst %.c,$(BUILD)/%.d,$(MAIN) $(PRODUCT) $(GUEST) $(UNIT_TESTS) $(FUZZ_TARGETS))
$(BUILD)/filters/external/python.o: tools/python/launcher.py $(wildcard tools/python/sluice/*.py)
$(BUILD)/filters/serve/about.o: schemas/openapi.json
$(BUILD)/filters/serve/page/page.o: $(wildcard $(addprefix filters/serve/page/*.,html css js))
$(BUILD)/pipes/schema.o: schemas/streams.json
$(BUILD)/tools/sluice/completion.o: $(wildcard packaging/completion/*)
$(BUILD)/tools/sluice/reference_schema.o: tools/sluice/reference_frame.json
$(BUILD)/tools/sluice/report/page.o: $(wildcard $(addprefix tools/sluice/report/*.,html css js))
$(BUILD)/tools/sluice/report/page.o: filters/serve/page/palette.css

.PHONY: docs
docs: $(BUILD)/sluice ## regenerate the filter reference and the pipeline schema
	$< filters --format markdown > docs/filters.md
	$< filters --format schema > schemas/pipeline.json

.PHONY: saved-models
saved-models: $(BUILD)/sluice ## keep a small saved model of each new kind, for the tests
	@$(PACKAGES) install test
	SLUICE_BINARY=$< $(PYTHON) -m pytest tests/filters/models/save_new_kinds.py

.PHONY: run
run: ## install what is missing, build, and compare a few models on generated data
	@$(PACKAGES) install build boosting
	@$(PARALLEL) $(BUILD)/sluice
	$(BUILD)/sluice run pipelines/tour.yaml

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION = $(shell sed -n 's/.*SLUICE_VERSION "\(.*\)"/\1/p' tools/sluice/version.h)
INSTALLER = BUILD="$(BUILD)" CC="$(CC)" DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" \
	VERSION=$(VERSION) REQUIRES="libzmq $(MSGPACK) jansson libutf8proc libxxhash" \
	LINK_FLAGS="-fopenmp $(filter -fsanitize=%,$(CFLAGS))" packaging/install.sh

.PHONY: install uninstall deb test-install
install: $(BUILD)/sluice $(BUILD)/libsluice.a ## install under PREFIX, which is /usr/local unless given
	@$(INSTALLER) install
	@echo "installed $(DESTDIR)$(PREFIX)/bin/sluice"

uninstall: ## remove what install put under PREFIX
	@$(INSTALLER) uninstall

deb: ## build the Debian packages sluice and libsluice-dev, in build/deb
	@$(PACKAGES) install build deb
	@$(PARALLEL) $(BUILD)/sluice
	@packaging/deb.sh $(BUILD) $(VERSION)

BARE ?= $(BUILD)/bare
STEPS ?= package run install test clean

test-install: $(if $(filter package,$(STEPS)),deb) ## install and use Sluice in a bare system; STEPS chooses
	@$(PACKAGES) install bare
	DEBS=$(BUILD)/deb $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=DEBS) \
		tests/install/bare.sh $(BARE) $(STEPS)

PORT ?= 8080
DEMO ?= films
DEMO_FOLDER := $(abspath $(BUILD))/demo$(if $(filter places,$(DEMO)),-places)
DEMO_RUN = --out $(DEMO_FOLDER)/run --set port=$(PORT) --set state=$(DEMO_FOLDER)/state
DEMO_HINT := The data is generated, not real. Open the address below and sign up; Ctrl-C stops.

.PHONY: demo demo-films demo-places
demo: ## install what is missing, train on generated data, and serve a page; DEMO=places has a map
	$(if $(filter films places,$(DEMO)),,$(error DEMO is films or places, not '$(DEMO)'))
	@$(PACKAGES) install build $(if $(filter places,$(DEMO)),map)
	@$(PARALLEL) $(BUILD)/sluice
	@$(MAKE) --no-print-directory demo-$(DEMO)

demo-films:
	@echo "$(DEMO_HINT)"
	$(BUILD)/sluice run pipelines/demo.yaml $(DEMO_RUN) \
		--set events=$(wildcard $(DEMO_FOLDER)/state/serving.db)

demo-places:
	@rm -rf $(DEMO_FOLDER)/log
	$(PYTHON) tools/travel_log.py $(DEMO_FOLDER)/log
	@echo "$(DEMO_HINT)"
	$(BUILD)/sluice run pipelines/demo-places.yaml $(DEMO_RUN) --set data=$(DEMO_FOLDER)/log \
		--set tiles="$$TILES" --set tiles_credit="$$TILES_CREDIT"

# One more than the processors, since many tests wait for a server or a timeout.
TESTERS = $(shell expr $$(nproc) + 1)

.PHONY: test
test: ## install what is missing, build, and run the tests
	@$(PACKAGES) install build boosting map test
	@$(PARALLEL) $(BUILD)/sluice $(BUILD)/unit-tests
	OMP_WAIT_POLICY=passive $(BUILD)/unit-tests
	SLUICE_BINARY=$(BUILD)/sluice $(PYTHON) -m pytest --numprocesses $(TESTERS) $(PYTEST_FLAGS)

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
CLUSTER_TESTS = $(AS_ROOT) env SLUICE_BINARY=$(BUILD)/sluice $(PYTHON) -B -m pytest -p no:cacheprovider

.PHONY: test-cluster test-faults
test-cluster: ## test on Slurm and Open MPI, with three nodes in namespaces; needs root
	@$(PACKAGES) install build test cluster
	@$(PARALLEL) $(BUILD)/sluice
	REPLICAS=2,3 SLUICE_BINARY=$(BUILD)/sluice $(PYTHON) -m pytest tests/pipes/test_replicas.py
	$(CLUSTER_TESTS) --numprocesses 3 tests/cluster $(PYTEST_FLAGS)

test-faults: ## inject kills, stalls and partitions there; FAULTS=120 SEED=0 choose how
	@$(PACKAGES) install build test cluster
	@$(PARALLEL) $(BUILD)/sluice
	$(AS_ROOT) env PYTHONPATH=tests $(PYTHON) -B tests/cluster/storm.py $(BUILD)/sluice \
		$(or $(FAULTS),120) $(or $(SEED),0)

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: sanitize
sanitize: ## run the tests under AddressSanitizer and UBSan
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize CFLAGS="-O1 -g $(SANITIZERS)"

# Clang does not define the macro that gcc does. Its pointer check objects to NULL + 0.
FUZZ_CFLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer -D__SANITIZE_ADDRESS__ \
	-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=pointer-overflow \
	-fno-sanitize-coverage=stack-depth -Wno-pass-failed

$(BUILD)/fuzzer: $(call objects,$(FUZZ_TARGETS) $(PRODUCT))
	@echo "link $@"
	@$(CC) -fopenmp $(CFLAGS) -fsanitize=fuzzer -Wl,--wrap=external_interview $(LDFLAGS) $^ $(LDLIBS) -o $@

.PHONY: fuzz
fuzz: ## fuzz each parser under the sanitizers; TARGETS=model,table SECONDS=60 choose how
	@$(PACKAGES) install build boosting test fuzz
	@$(PARALLEL) $(BUILD)/sluice
	@$(PARALLEL) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang CFLAGS="$(FUZZ_CFLAGS)"
	@SLUICE_BINARY=$(BUILD)/sluice PYTHONPATH=tests $(PYTHON) tests/fuzz/run.py $(BUILD)/fuzz \
		$(if $(TARGETS),--targets $(TARGETS)) $(if $(SECONDS),--seconds $(SECONDS))

.PHONY: test-robustness
test-robustness: ## fill the disk and kill Sluice during each kind of write, and try every limit
	@$(PACKAGES) install build test robustness
	@$(PARALLEL) $(BUILD)/sluice
	SLUICE_BINARY=$(BUILD)/sluice SLUICE_OWN_MOUNTS=1 unshare --map-root-user --mount \
		$(PYTHON) -m pytest --numprocesses $(shell nproc) $(PYTEST_FLAGS) \
		tests/faults/exhaustive.py tests/faults/limits.py

$(BUILD)/schemathesis: tools/conformance-requirements.txt

.PHONY: conformance
conformance: ## check a server against its OpenAPI file, with Schemathesis
	@$(PACKAGES) install build test bench
	@$(PARALLEL) $(BUILD)/sluice $(BUILD)/schemathesis
	SLUICE_BINARY=$(BUILD)/sluice SCHEMATHESIS=$(BUILD)/schemathesis/bin/schemathesis \
		$(PYTHON) -m pytest --capture no --tb line tests/filters/serve/conformance.py

C_FILES = $(shell find pipes filters tools tests -name '*.[ch]')
LINTERS := $(BUILD)/linters/bin

$(LINTERS)/ruff: tools/lint-requirements.txt
	$(PYTHON) -m venv $(BUILD)/linters
	$(LINTERS)/pip install --quiet -r $<
	@touch $@

.PHONY: lint lint-c lint-python lint-scripts
lint: ## run clang-format, clang-tidy, ruff, mypy and deno lint
	@$(PACKAGES) install build test lint
	@$(PARALLEL) --keep-going lint-python lint-scripts lint-c

lint-c: $(patsubst %.c,$(BUILD)/%.tidy,$(MAIN) $(PRODUCT) $(GUEST) $(UNIT_TESTS) $(FUZZ_TARGETS))
	@clang-format --dry-run --Werror $(C_FILES)

# The object file stands for the headers that a source includes.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@echo "tidy $*.c"
	@clang-tidy --quiet $*.c -- $(LANGUAGE) $(WARNINGS) 2>/dev/null
	@touch $@

lint-python: $(LINTERS)/ruff
	$(LINTERS)/ruff check .
	$(LINTERS)/ruff format --check .
	$(LINTERS)/mypy

# A report's scripts share one scope, and page.c calls one of its `show` functions.
lint-scripts: $(LINTERS)/ruff
	{ cat tools/sluice/report/*.js; echo '[showRun, showSweep, showComparison][0](records);'; } \
		> $(BUILD)/report.js
	DENO_NO_UPDATE_CHECK=1 $(LINTERS)/deno lint --quiet filters/serve/page $(BUILD)/report.js

# Each of these PEERS may name an existing virtual environment, which is then left as it is.
PEERS ?= $(BUILD)/peers
TORCH_PEERS ?= $(BUILD)/torch
GEOMETRIC_PEERS ?= $(BUILD)/geometric
TRANSFORMERS_PEERS ?= $(BUILD)/transformers
RECBOLE_PEERS ?= $(BUILD)/recbole
TORCH_ROWS := dmf neumf lightgcn ngcf ddtcdr ktcdr
TORCH = $(if $(ROWS),$(strip $(foreach row,$(TORCH_ROWS),$(findstring $(row),$(ROWS)))),all)
GEOMETRIC = $(if $(ROWS),$(findstring gnn,$(ROWS)),all)
TRANSFORMERS = $(if $(ROWS),$(findstring electra,$(ROWS)),all)
BENCH_FLAGS = $(if $(ROWS),--rows $(ROWS)) $(if $(REPEATS),--repeats $(REPEATS)) \
	$(if $(AVX2),--avx2) \
	$(if $(TORCH),--torch $(TORCH_PEERS)/bin/python) \
	$(if $(GEOMETRIC),--geometric $(GEOMETRIC_PEERS)/bin/python) \
	$(if $(TRANSFORMERS),--transformers $(TRANSFORMERS_PEERS)/bin/python) \
	$(if $(RECBOLE),--recbole $(RECBOLE_PEERS)/bin/python)

$(BUILD)/peers: tools/bench/requirements.txt
$(BUILD)/recbole: tools/bench/recbole-requirements.txt
$(BUILD)/torch: tools/bench/torch-requirements.txt
$(BUILD)/geometric: tools/bench/geometric-requirements.txt
$(BUILD)/transformers: tools/bench/transformers-requirements.txt
$(addprefix $(BUILD)/,peers recbole torch geometric transformers schemathesis):
	$(PYTHON) -m venv --clear $@
	$@/bin/pip install --quiet -r $^ || { rm -rf $@; exit 1; }
	@touch $@

.PHONY: bench
bench: ## time Sluice against its peers; ROWS=ials,read REPEATS=3 RECBOLE=1 AVX2=1 choose how
	@$(PACKAGES) install build boosting bench
	@$(PARALLEL) --silent $(BUILD)/sluice $(PEERS) $(if $(TORCH),$(TORCH_PEERS)) \
		$(if $(GEOMETRIC),$(GEOMETRIC_PEERS)) $(if $(RECBOLE),$(RECBOLE_PEERS)) \
		$(if $(TRANSFORMERS),$(TRANSFORMERS_PEERS))
	@PYTHONPATH=$(CURDIR)/tools $(PEERS)/bin/python -m bench $(BUILD) $(BENCH_FLAGS)

.PHONY: survey
survey: ## time every filter at two sizes; PARTS=rows,models SHAPES=usual SCALE=10 AVX2=1 choose how
	@$(PACKAGES) install build boosting bench
	@$(PARALLEL) --silent $(BUILD)/sluice $(PEERS)
	@PYTHONPATH=$(CURDIR)/tools $(PEERS)/bin/python -m bench.survey $(BUILD) \
		$(if $(PARTS),--parts $(PARTS)) $(if $(SHAPES),--shapes $(SHAPES)) \
		$(if $(SCALE),--scale $(SCALE)) $(if $(AVX2),--avx2)

.PHONY: parity
parity: ## compare with Transformers and Pillow; ENCODERS="FOLDER ..." names real checkpoints
	@$(PACKAGES) install build test bench
	@$(PARALLEL) --silent $(BUILD)/sluice $(BUILD)/unit-tests $(TRANSFORMERS_PEERS)
	@PYTHONPATH=tests $(TRANSFORMERS_PEERS)/bin/python tests/filters/nn/real_encoders.py \
		$(BUILD)/unit-tests $(ENCODERS)
	@$(TRANSFORMERS_PEERS)/bin/python tests/filters/nn/pretrained/real_tokens.py \
		$(BUILD)/unit-tests $(ENCODERS)
	@$(TRANSFORMERS_PEERS)/bin/python tests/filters/ingest/real_pictures.py $(BUILD)/sluice
	@$(TRANSFORMERS_PEERS)/bin/python tests/tools/real_conversion.py

.PHONY: clean help
clean: ## remove what was built
	rm -rf $(BUILD)

help:
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' Makefile | expand -t 17

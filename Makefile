# `make` builds build/sluice. `make help` lists the rest.

BUILD ?= build
CFLAGS ?= -O3 -g
PYTHON ?= /usr/bin/python3

LIBRARIES := libzmq yaml-0.1 openblas zlib libzstd libutf8proc jansson libxxhash
MSGPACK := $(shell pkg-config --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
INCLUDES = -I. $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) $(MSGPACK)))
LANGUAGE = -std=c17 -D_GNU_SOURCE -fopenmp $(INCLUDES)
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers
LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES) $(MSGPACK)) -lm

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
MAIN := tools/sluice/main.c
PRODUCT := $(filter-out $(MAIN),$(call sources,pipes filters tools/sluice))
UNIT_TESTS := $(call sources,tests)

$(BUILD)/sluice: $(call objects,$(MAIN) $(PRODUCT))
	$(CC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/unit-tests: $(call objects,$(UNIT_TESTS) $(PRODUCT))
	$(CC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lcriterion -o $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -fno-math-errno -ffp-contract=fast $(CFLAGS) -MMD -MP -c $< -o $@

-include $(patsubst %.c,$(BUILD)/%.d,$(MAIN) $(PRODUCT) $(UNIT_TESTS))
$(BUILD)/pipes/schema.o: schemas/streams.json
$(BUILD)/tools/sluice/reference_schema.o: tools/sluice/reference_frame.json

.PHONY: docs
docs: $(BUILD)/sluice ## regenerate the filter reference and the pipeline schema
	$< filters --format markdown > docs/filters.md
	$< filters --format schema > schemas/pipeline.json

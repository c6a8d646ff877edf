# SPDX-License-Identifier: GPL-2.0-or-later
#
# make fuzz        each campaign in turn, for FUZZ_SECONDS, under ASan and UBSan
# make fuzz/ring   one campaign; FUZZ_FLAGS goes to libFuzzer
#
# A campaign is a target, such as elf_target.c, with its own seeds. Its corpus grows in
# build/fuzz/corpus, and an input that fails is left in build/fuzz/failures. Once that is fixed,
# move it to tests/fuzz/findings/TARGET under a telling name, and `make test-unit` replays it.

FUZZ_PACKAGES := clang libclang-rt-dev llvm python3 g++ golang-go rustc systemtap-sdt-dev xz-utils
FUZZ_CAMPAIGNS := elf-symbols elf-dwarf elf-go name pattern expr proto ring lane trace
FUZZ_SECONDS ?= 120
# Weighing the inputs and looking for leaks after each would take half of the time. Leaks are still
# found at the end.
FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS) -timeout=30 -print_final_stats=1 \
	-entropic=0 -detect_leaks=0

FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
FUZZ_TARGET = $(firstword $(subst -, ,$*))

.PHONY: fuzz fuzz-tools $(FUZZ_CAMPAIGNS:%=fuzz/%)

fuzz: $(FUZZ_CAMPAIGNS:%=fuzz/%)

fuzz-tools:
	@tests/install-packages $(BUILD_PACKAGES) $(FUZZ_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) BUILD=build/fuzz CC=clang SANITIZE=1 \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' build/fuzz/seeds \
		$(patsubst tests/fuzz/%_target.c,build/fuzz/fuzz-%,$(wildcard tests/fuzz/*_target.c))

$(FUZZ_CAMPAIGNS:%=fuzz/%): fuzz/%: fuzz-tools
	@mkdir -p build/fuzz/corpus/$* build/fuzz/failures
	DEBUGINFOD_URLS= build/fuzz/fuzz-$(FUZZ_TARGET) $(FUZZ_OPTIONS) $(FUZZ_FLAGS) \
		-artifact_prefix=build/fuzz/failures/$*- build/fuzz/corpus/$* build/fuzz/seeds/$*

fuzz/name fuzz/pattern fuzz/proto fuzz/ring fuzz/lane: FUZZ_OPTIONS += -max_len=600

# The objects come before the library, so that tracefs.c takes the place of its tracefs_io.c.
$(BUILD)/fuzz-%: $(FUZZ_OBJECTS) $(BUILD)/libutrace.a
	@echo "  LD $@"
	@$(LINK) -fsanitize=fuzzer -Wl,--defsym=LLVMFuzzerTestOneInput=fuzz_$* -o $@ $^ $(LIBS)

$(BUILD)/tests/unit/findings_test: $(FUZZ_OBJECTS)

build/fuzz/seeds: $(wildcard tests/fuzz/*.py)
	@$(RM) -r $@
	MAKEFLAGS= PYTHONPATH=tests/e2e $(PYTHON) -B tests/fuzz/seeds.py $@

-include $(FUZZ_OBJECTS:.o=.d)

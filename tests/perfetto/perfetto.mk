# SPDX-License-Identifier: GPL-2.0-or-later
#
# make test-perfetto   loads --format=chrome into Perfetto's trace processor, on each engine
#
# It is for Debian sid, whose chromium-shell has that as a library.

PERFETTO_PACKAGES := chromium-shell clang libc++-dev libc++abi-dev g++ golang-go \
	systemtap-sdt-dev python3-pytest
PERFETTO_LIBDIR ?= /usr/lib/chromium
PERFETTO_QUERY := $(BUILD)/tests/perfetto/query

.PHONY: test-perfetto

test-perfetto:
	@tests/install-packages $(BUILD_PACKAGES) $(PERFETTO_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/utrace $(PERFETTO_QUERY)
	for engine in $(TEST_ENGINES); do \
		UTRACE=$(BUILD)/utrace UTRACE_TEST_ENGINE=$$engine PERFETTO_QUERY=$(PERFETTO_QUERY) \
			$(PYTHON) -B -m pytest -q tests/e2e/with_perfetto.py || exit; \
	done

$(PERFETTO_QUERY): tests/perfetto/query.cpp
	@mkdir -p $(@D)
	clang++ -stdlib=libc++ -Wall -Wextra -o $@ $< -L$(PERFETTO_LIBDIR) \
		-Wl,-rpath,$(PERFETTO_LIBDIR) -ltest_trace_processor

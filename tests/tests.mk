# SPDX-License-Identifier: GPL-2.0-or-later
#
# make demo   trace a small program
# make test   the unit tests, and the end-to-end tests on the jump engine and, as root, on uprobes
#             (QUICK=1 leaves out the few slow ones, UTRACE_TEST_ENGINE=uprobe or jump picks an
#             engine, and PYTEST_FLAGS='-k fork' some tests)
# make lint   the formatter and the linters (QUICK=1 has clang's analyser follow fewer paths)
#
# As root, each first installs the packages that it lacks. A second make then works in parallel.

TEST_PACKAGES := libcmocka-dev libclang-rt-dev python3-pytest python3-pytest-xdist python3-dbg \
	g++ clang lld mold rustc golang-go jq gdb valgrind dwz debuginfod xz-utils musl-tools \
	libc++-dev libc++abi-dev libc6-dbg systemtap-sdt-dev libsqlite3-0 nginx-light git perl \
	libsqlite3-dev libssl-dev zlib1g-dev tmux binutils-gold \
	nodejs $(if $(filter x86_64,$(ARCH)),'llvm-bolt|bolt-16')
# For a shell to expand, once the packages above are there.
PYTHON_SUITE_PACKAGE = lib$$(basename "$$(realpath $(PYTHON))")-testsuite
LINT_PACKAGES := libcmocka-dev libclang-rt-dev g++ clang-format clang-tidy flake8 shellcheck mandoc \
	libsqlite3-dev libssl-dev zlib1g-dev

# The distribution's, which sees the packages above.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
# The tests mostly wait for the kernel.
PYTEST_FLAGS ?= -n 4

SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: packages demo test unit-programs test-unit test-e2e test-e2e/uprobe test-e2e/jump \
	lint lint-format lint-tidy lint-python lint-shell lint-man

# All that .ci/run needs, so that none is installed while a test runs.
packages:
	@tests/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES) $(VM_PACKAGES) \
		$(STATIC_PACKAGES)

demo:
	@tests/install-packages $(BUILD_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/utrace $(BUILD)/demo
	$(BUILD)/utrace main 'parse_*' -- $(BUILD)/demo '2*(3+4)'

# Built as anybody's program would be, without our flags.
$(BUILD)/demo: tests/demo.c
	@mkdir -p $(@D)
	$(CC) -g -o $@ $<

test:
	@tests/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@tests/install-packages $(PYTHON_SUITE_PACKAGE)
	@$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/utrace test-unit
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e

# Each tests/unit/*_test.c is a program. The other files there are linked into all of them.
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/%.o)
UNIT_HELPERS := $(filter-out %_test.o,$(UNIT_OBJECTS))
UNIT_PROGRAMS := $(patsubst %.o,%,$(filter %_test.o,$(UNIT_OBJECTS)))

$(UNIT_PROGRAMS): %: %.o $(UNIT_HELPERS) $(BUILD)/libutrace.a
	@echo "  LD $@"
	@$(LINK) -o $@ $(filter %.o,$^) $(BUILD)/libutrace.a $(LIBS) -lcmocka

-include $(UNIT_OBJECTS:.o=.d)

unit-programs: $(UNIT_PROGRAMS)

test-unit: $(UNIT_PROGRAMS)
	@status=0; for program in $^; do $$program || status=1; done; exit $$status

# Only uprobes have a choice of rings.
TEST_ENGINES = $(or $(UTRACE_TEST_ENGINE),$(if $(UTRACE_TEST_RING),uprobe), \
		    $(if $(filter 0,$(shell id -u)),uprobe) jump)
PYTEST = UTRACE=$< UTRACE_TEST_ENGINE=$(@F) $(PYTHON) -B -m pytest -q

test-e2e: $(BUILD)/utrace
	@for engine in $(TEST_ENGINES); do $(MAKE) $(SUBMAKE_FLAGS) test-e2e/$$engine || exit; done

test-e2e/uprobe: $(BUILD)/utrace
	$(PYTEST) -m 'not slow' $(PYTEST_FLAGS) tests/e2e
	$(if $(QUICK),,$(PYTEST) -m slow tests/e2e)

# A jump slows no other process, so the slow tests need not run alone.
test-e2e/jump: $(BUILD)/utrace
	$(PYTEST) $(if $(QUICK),-m 'not slow') $(PYTEST_FLAGS) tests/e2e

LINT_C := $(sort $(shell find cmd lib tests -name '*.[ch]' -o -name '*.cpp'))
LINT_SHELL = $(shell grep -rlE '^.!/bin/(ba)?sh' .ci tests)
TIDY_TARGETS := $(addprefix lint-tidy/,$(filter-out %.h,$(LINT_C)))

lint:
	@tests/install-packages $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync \
		lint-format lint-python lint-shell lint-man lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(LINT_C)

lint-python:
	$(PYTHON) -m flake8 tests

lint-shell:
	shellcheck $(LINT_SHELL)

# mandoc wants each page that .Xr names to be installed, or in the current folder. These belong to
# other packages, so empty files stand in for them. A link to any other page is still checked.
FOREIGN_PAGES := cpp.1 debuginfod-client-config.7 dwz.1 env.1 epoll_wait.2 jq.1 kill.2 ltrace.1 \
	makecontext.3 mmap.2 mprotect.2 mseal.2 objcopy.1 perf-probe.1 printf.3 pthread_cancel.3 \
	ptrace.2 sigaltstack.2 strace.1 swapcontext.3 vfork.2 write.2

lint-man:
	@$(RM) -r $(BUILD)/lint-man && mkdir -p $(BUILD)/lint-man && cp man/*.[1-8] $(BUILD)/lint-man
	cd $(BUILD)/lint-man && touch $(FOREIGN_PAGES) && mandoc -Tlint $(PAGES)

lint-tidy: $(TIDY_TARGETS)

# Without carets the compiler does not count aloud the warnings it hid in system headers.
.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): lint-tidy/%:
	@clang-tidy --quiet $* -- -fno-caret-diagnostics \
		$(if $(QUICK),-Xclang -analyzer-config -Xclang max-nodes=20000) \
		$(if $(filter %.cpp,$*),-std=gnu++20,$(CPPFLAGS_ALL))

include tests/distros/distros.mk tests/perfetto/perfetto.mk tests/vm/vm.mk tests/soak/soak.mk \
	tests/fuzz/fuzz.mk

# SPDX-License-Identifier: GPL-2.0-or-later
#
# make test-distros     the README's two commands, in a fresh root of each release of Debian, and
#                       test-perfetto in sid's. It needs root and 5 GB. test-distros/sid takes one
# make test-compilers   the tests with go or rust in their names, with a current compiler of each,
#                       which stays in build/compilers until that is removed

DISTROS := bookworm trixie sid
DISTRO_TARGETS := $(DISTROS:%=test-distros/%)

.PHONY: test-compilers test-distros $(DISTRO_TARGETS)

# One at a time, since a test that plants many uprobes slows every other on the machine.
test-distros:
	@$(MAKE) --no-print-directory --keep-going -j1 $(DISTRO_TARGETS)

test-distros/sid: DISTRO_EXTRAS = && make test-perfetto

$(DISTRO_TARGETS): test-distros/%: dist
	@tests/install-packages debootstrap debian-archive-keyring
	tests/distros/in-fresh-root $* $(OUT)/$(DIST).tar.gz \
		sh -c 'make demo && make test $(DISTRO_EXTRAS)'

test-compilers: build/compilers/rustc
	@tests/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@UTRACE_TEST_COMPILERS='go=$(abspath $(<D))/go rustc=$(abspath $<)' \
		$(MAKE) $(SUBMAKE_FLAGS) test-e2e QUICK=1 PYTEST_FLAGS='-n 4 -k "go or rust"'

build/compilers/rustc: tests/distros/fetch-compilers
	$< $(@D)

# SPDX-License-Identifier: GPL-2.0-or-later
#
# make test-distros   the README's two commands, in a fresh root of each release of Debian
#
# It needs root and 5 GB. test-distros/sid takes one release, and sid also runs test-perfetto.

DISTROS := bookworm trixie sid
DISTRO_TARGETS := $(DISTROS:%=test-distros/%)

.PHONY: test-distros $(DISTRO_TARGETS)

# One at a time, since a test that plants many uprobes slows every other on the machine.
test-distros:
	@$(MAKE) --no-print-directory --keep-going -j1 $(DISTRO_TARGETS)

test-distros/sid: DISTRO_EXTRAS = && make test-perfetto

$(DISTRO_TARGETS): test-distros/%: dist
	@tests/install-packages debootstrap debian-archive-keyring
	tests/distros/in-fresh-root $* $(OUT)/$(DIST).tar.gz \
		sh -c 'make demo && make test $(DISTRO_EXTRAS)'

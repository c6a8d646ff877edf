# SPDX-License-Identifier: GPL-2.0-or-later
#
# make test-static      this processor's static file, in a root that holds only busybox
# make test-static-vm   both static files on Debian 11 with its Linux 5.10, emulated;
#                       test-static-vm/x86_64 or test-static-vm/aarch64 is one
#
# Both need root, and the second an x86-64 machine.

STATIC_VM_TARGETS := test-static-vm/x86_64 test-static-vm/aarch64

.PHONY: test-static test-static-vm $(STATIC_VM_TARGETS)

test-static: static/$(ARCH)
	@tests/install-packages busybox-static
	tests/static/inspect $(STATIC)/$(ARCH)
	tests/static/in-busybox $(STATIC)/$(ARCH)/utrace

test-static-vm:
	@tests/install-packages python3 $(VM_PACKAGES) $(ARM64_PACKAGES)
	@for target in $(STATIC_VM_TARGETS); do $(MAKE) $(SUBMAKE_FLAGS) $$target || exit; done

test-static-vm/x86_64: build/vm/5.10/vmlinuz build/vm/debian11/amd64/unpacked
test-static-vm/aarch64: build/vm/arm64/5.10/vmlinuz build/vm/debian11/arm64/unpacked
$(STATIC_VM_TARGETS): test-static-vm/%: static/%
	tests/static/inspect $(STATIC)/$*
	UTRACE=$(STATIC)/$*/utrace VM_ROOT=$(dir $(filter %/unpacked,$^)) \
		tests/vm/boot $(dir $(filter %/vmlinuz,$^)) tests/static/in-debian

build/vm/debian11/%/unpacked: tests/vm/fetch-root
	tests/vm/fetch-root $*/bullseye $(@D) busybox-static gcc libc6-dev xz-utils
	@touch $@

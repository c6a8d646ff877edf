# SPDX-License-Identifier: GPL-2.0-or-later
#
# make test-vm         the end-to-end tests on both engines, under emulation, on each kernel below
#                      for x86-64 and for arm64; it ends with a table of what passed where
# make test-vm-short   only those of kernel_sensitive.py, on Debian 12's kernels for x86-64
#
# Both also run tests/e2e/guest_only.py, as does `make test-vm-machine` alone.
# All need root and an x86-64 machine. A guest takes one CPU, and JOBS of them run at once.
# Each kernel has targets of its own, such as test-vm/5.10 and test-vm-short/newest. A kernel
# stays in build/vm until that is removed, and the output of each guest in build/vm/logs.
#
# The whole of test-vm takes many hours. These make it less:
#
#     VM_SAMPLE=100            the kernel-sensitive tests and every 100th, others in each guest
#     VM_SECONDS=60            how long each pass of a guest goes on beginning tests of its sample
#     VM_PYTEST_FLAGS='-k x'   some tests
#     UTRACE_TEST_ENGINE       one engine, and UTRACE_TEST_RING one ring

VM_KERNELS := 5.10 6.1 6.12 newest
VM_SHORT_KERNELS := 6.1 6.12
VM_PACKAGES := qemu-system-x86 qemu-system-common busybox-static xz-utils python3-pytest

VM_TARGETS := $(VM_KERNELS:%=test-vm/%)
VM_SHORT_TARGETS := $(VM_KERNELS:%=test-vm-short/%)
# Under this QEMU, 6.12 keeps no room for CPUs that are not plugged in.
VM_MACHINE_TARGETS := test-vm-machine/6.1
VM_ALL_TARGETS = $(VM_TARGETS) $(ARM64_TARGETS) $(VM_MACHINE_TARGETS)

# These count on a hit being priced as on a real processor, and an emulated one is far slower.
VM_NATIVE_ONLY = --deselect test_instructions.py::test_a_slowed_target_is_reported_once_with_the_cure \
	--deselect test_auxiliary.py::test_a_crowded_ \
	--deselect test_auxiliary.py::test_a_call_from_an_unknown_place \
	--deselect test_auxiliary.py::test_they_are_given_up \
	--deselect test_auxiliary.py::test_no_result_is_lost

VM_BOOT = UTRACE=$(BUILD)/utrace tests/vm/boot build/vm/$*
VM_PASSES = env UTRACE_TEST_DEADLINE=120 UTRACE_TEST_POLL=0.05 \
	$(UTRACE_TEST_RING:%=UTRACE_TEST_RING=%) \
	$(PYTHON) -B tests/vm/passes.py
VM_ENGINES = $(addprefix --pass ,$(TEST_ENGINES))
VM_SUITE = $(VM_ENGINES) $(VM_SAMPLE:%=--sample %) $(VM_SECONDS:%=--seconds %) \
	--guest $@ --guests '$(VM_TARGETS) $(ARM64_TARGETS)' $(VM_NATIVE_ONLY) $(VM_PYTEST_FLAGS)
VM_LOGS := build/vm/logs
VM_LOGGED = tests/vm/logged $(VM_LOGS)/$@

.PHONY: test-vm test-vm-short test-vm-machine vm-bytecode $(VM_TARGETS) $(VM_SHORT_TARGETS) \
	$(VM_MACHINE_TARGETS)

# Makes each of the targets, whatever becomes of the others.
define vm_run
	@$(RM) $(addprefix $(VM_LOGS)/,$1)
	+@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $1; \
		$(PYTHON) -B tests/vm/table.py $(VM_LOGS) $1
endef

test-vm:
	@tests/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(VM_PACKAGES) $(ARM64_PACKAGES)
	$(call vm_run,$(VM_ALL_TARGETS))

test-vm-short:
	@tests/install-packages $(BUILD_PACKAGES) $(VM_PACKAGES)
	$(call vm_run,$(VM_SHORT_KERNELS:%=test-vm-short/%) $(VM_MACHINE_TARGETS))

test-vm-machine:
	@tests/install-packages $(BUILD_PACKAGES) $(VM_PACKAGES)
	$(call vm_run,$(VM_MACHINE_TARGETS))

$(VM_TARGETS): test-vm/%: build/vm/%/vmlinuz $(BUILD)/utrace vm-bytecode
	@$(VM_LOGGED) $(VM_BOOT) $(VM_PASSES) $(VM_SUITE)

$(VM_SHORT_TARGETS): test-vm-short/%: build/vm/%/vmlinuz $(BUILD)/utrace vm-bytecode
	@$(VM_LOGGED) VM_SILENCE=180 VM_LIMIT=900 $(VM_BOOT) $(VM_PASSES) --short $(VM_ENGINES) \
		$(VM_PYTEST_FLAGS)

$(VM_MACHINE_TARGETS): test-vm-machine/%: build/vm/%/vmlinuz $(BUILD)/utrace vm-bytecode
	@$(VM_LOGGED) VM_CPUS=3,maxcpus=128 VM_SILENCE=180 VM_LIMIT=900 $(VM_BOOT) \
		$(VM_PASSES) --pass machine

vm-bytecode: $(BUILD)/utrace
	@UTRACE=$< UTRACE_TEST_ENGINE=jump $(PYTHON) -B tests/vm/bytecode.py

build/vm/%/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel amd64 $* $(@D)

include tests/vm/arm64.mk

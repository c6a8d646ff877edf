# SPDX-License-Identifier: GPL-2.0-or-later
#
# make soak           200 runs against one busy process, each ended at a random moment (root)
# make soak-vm/6.12   the same under emulation, on a kernel of tests/vm/vm.mk
#
# SOAK_FLAGS takes --seed, --runs and --at-once.

SOAK = env PYTHONPATH=tests/e2e $(PYTHON) -B tests/soak/soak.py $(SOAK_FLAGS)
SOAK_VM_TARGETS := $(VM_KERNELS:%=soak-vm/%)

.PHONY: soak $(SOAK_VM_TARGETS)

soak:
	@tests/install-packages $(BUILD_PACKAGES) python3
	@$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/utrace
	UTRACE=$(BUILD)/utrace $(SOAK)

$(SOAK_VM_TARGETS): soak-vm/%:
	@tests/install-packages $(BUILD_PACKAGES) $(VM_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/utrace build/vm/$*/vmlinuz
	$(VM_BOOT) env UTRACE_TEST_DEADLINE=120 $(SOAK)

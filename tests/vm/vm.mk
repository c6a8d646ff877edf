# SPDX-License-Identifier: GPL-2.0-or-later
#
# make test-vm         the end-to-end tests on Debian 12's x86-64 and arm64 kernels, emulated
# make test-vm-short   only those of what differs between kernels, on both rings and with -j
#
# Both also run tests/e2e/guest_only.py, as does `make test-vm-machine` alone.
# All need root and an x86-64 machine.
# Each kernel has targets of its own, such as test-vm/6.1 and test-vm-short/6.12. A guest takes one
# CPU, and JOBS of them run at once. For test-vm, VM_PYTEST_FLAGS='-k attach' picks tests,
# UTRACE_TEST_RING a ring, and UTRACE_TEST_ENGINE=jump that engine instead of uprobes. A kernel
# stays in build/vm until that is removed.

VM_KERNELS := 6.1 6.12
VM_PACKAGES := qemu-system-x86 qemu-system-common busybox-static xz-utils python3-pytest

VM_SHORT_TESTS := \
	test_returns.py::test_an_awkward_first_instruction_is_traced_safely_or_named \
	test_crowds.py::test_children_and_grandchildren_that_yield_lose_no_call \
	test_tails.py::test_a_uretprobe_is_taken_only_where_it_is_proved_safe \
	test_returns.py::test_a_recursion_deeper_than_the_kernels_return_probes_is_closed \
	test_cleanup.py::test_the_janitor_cleans_up_after_a_sudden_death \
	test_features.py::test_a_uretprobe_is_taken_exactly_where_it_survives_a_seccomp_filter \
	test_features.py::test_a_shadow_stack_gets_a_uretprobe_only_from_a_kernel_that_mends_it \
	test_stacks.py::test_the_end_of_a_process_is_reported_or_warned_of \
	test_loss.py::test_reported_and_lost_add_up_to_what_was_made \
	test_libraries.py::test_every_version_counts_unless_one_is_named \
	test_arrivals.py::test_no_call_of_a_plugin_is_missed
VM_SHORT = $(VM_SHORT_TESTS:%=tests/e2e/%) -k 'not (SIGSEGV or libplug)'
VM_SHORT_JUMP_TESTS := \
	test_jump_mappings.py::test_somebody_elses_uprobe_does_not_reach_the_patched_code \
	test_jump_mappings.py::test_somebody_elses_uprobe_that_was_there_first_does_no_harm \
	test_jump_mappings.py::test_memfd_noexec_gets_one_line_where_it_forbids_executable_memfds \
	test_jump_mappings.py::test_the_target_keeps_no_descriptor_of_ours \
	test_jump_stubs.py::test_a_bad_pointer_never_faults_and_is_told_exactly \
	test_jump_seccomp.py::test_a_filter_lasts_beyond_exec \
	test_jump_ring.py::test_a_call_before_there_is_a_thread_pointer_is_traced \
	test_jump_restore.py::test_the_janitor_restores_the_code_and_lowers_the_semaphores
VM_SHORT_JUMP = $(VM_SHORT_JUMP_TESTS:%=tests/e2e/%)

# The line that -v prints for each test tells tests/vm/boot that the guest is alive.
VM_PYTEST = PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(PYTHON) -B -m pytest -v
# These count on a hit being priced as on a real processor, and an emulated one is far slower.
VM_NATIVE_ONLY = --deselect test_instructions.py::test_a_slowed_target_is_reported_once_with_the_cure \
	--deselect test_auxiliary.py::test_a_crowded_ \
	--deselect test_auxiliary.py::test_a_call_from_an_unknown_place \
	--deselect test_auxiliary.py::test_they_are_given_up \
	--deselect test_auxiliary.py::test_no_result_is_lost
VM_TEST_SETTINGS = UTRACE_TEST_DEADLINE=120 UTRACE_TEST_ENGINE=$(UTRACE_TEST_ENGINE) \
	UTRACE_TEST_RING=$(UTRACE_TEST_RING)
VM_BOOT = UTRACE=$(BUILD)/utrace tests/vm/boot build/vm/$*
VM_TARGETS := $(VM_KERNELS:%=test-vm/%)
VM_SHORT_TARGETS := $(VM_KERNELS:%=test-vm-short/%)
# Under this QEMU, 6.12 keeps no room for CPUs that are not plugged in.
VM_MACHINE_TARGETS := test-vm-machine/6.1

.PHONY: test-vm test-vm-short test-vm-machine vm-short-fixtures $(VM_TARGETS) $(VM_SHORT_TARGETS) \
	$(VM_MACHINE_TARGETS)

test-vm:
	@tests/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(VM_PACKAGES) $(ARM64_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going $(VM_TARGETS) $(VM_MACHINE_TARGETS) $(ARM64_TARGETS)

test-vm-short:
	@tests/install-packages $(BUILD_PACKAGES) $(VM_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(VM_SHORT_TARGETS) $(VM_MACHINE_TARGETS)

test-vm-machine:
	@tests/install-packages $(BUILD_PACKAGES) $(VM_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(VM_MACHINE_TARGETS)

$(VM_TARGETS): test-vm/%: build/vm/%/vmlinuz $(BUILD)/utrace
	$(VM_BOOT) env $(VM_TEST_SETTINGS) \
		$(VM_PYTEST) $(VM_NATIVE_ONLY) $(VM_PYTEST_FLAGS) tests/e2e

$(VM_SHORT_TARGETS): test-vm-short/%: build/vm/%/vmlinuz $(BUILD)/utrace vm-short-fixtures
	@VM_SILENCE=120 VM_LIMIT=300 $(VM_BOOT) env UTRACE_TEST_DEADLINE=60 PYTHONPATH=tests/vm \
		$(VM_PYTEST) -p both_rings $(VM_SHORT)
	@VM_SILENCE=120 VM_LIMIT=300 $(VM_BOOT) env UTRACE_TEST_DEADLINE=60 UTRACE_TEST_ENGINE=jump \
		$(VM_PYTEST) $(VM_SHORT_JUMP)

$(VM_MACHINE_TARGETS): test-vm-machine/%: build/vm/%/vmlinuz $(BUILD)/utrace vm-short-fixtures
	@VM_CPUS=3,maxcpus=128 VM_SILENCE=120 VM_LIMIT=300 $(VM_BOOT) env UTRACE_TEST_DEADLINE=60 \
		$(VM_PYTEST) tests/e2e/guest_only.py

# A guest compiles what the cache of fixtures lacks, but slowly. A run here fills it.
vm-short-fixtures: $(BUILD)/utrace
	@UTRACE=$< $(PYTHON) -B -m pytest -q $(VM_SHORT)
	@UTRACE=$< UTRACE_TEST_ENGINE=jump $(PYTHON) -B -m pytest -q $(VM_SHORT_JUMP)

build/vm/%/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel amd64 $* $(@D)

include tests/vm/arm64.mk

# SPDX-License-Identifier: GPL-2.0-or-later
#
# make arm64           cross-build build/arm64/utrace and its unit tests, with -Werror
# make test-vm-arm64   run the unit and end-to-end tests on the arm64 kernels of vm.mk
#
# test-vm-arm64/6.1 takes one kernel. Debian's arm64 packages are unpacked in build/vm/arm64/root,
# which is both the compiler's root and the guest's.

ARM64_PACKAGES := g++-aarch64-linux-gnu qemu-system-arm
ARM64_ROOT := build/vm/arm64/root
ARM64_ROOT_PACKAGES := libelf-dev libdw-dev libiberty-dev libtracefs-dev libtraceevent-dev \
	liblzma-dev libdebuginfod-dev libyajl-dev libcmocka-dev libc6-dev libstdc++-12-dev \
	libc++-dev libc++abi-dev \
	libstd-rust-dev systemtap-sdt-dev busybox-static mawk mount procps python3-pytest \
	python3-dbg gcc golang-go musl-tools jq gdb valgrind dwz debuginfod xz-utils \
	libc6-dbg libsqlite3-0 libsqlite3-dev libssl-dev zlib1g-dev nginx-light tmux nodejs git perl \
	'?name(^libpython3.*-testsuite)'

ARM64_BUILD := build/arm64
ARM64_UNIT_PROGRAMS := $(UNIT_PROGRAMS:$(BUILD)/%=$(ARM64_BUILD)/%)
ARM64_SETTINGS = BUILD=$(ARM64_BUILD) WERROR=1 SANITIZE= AR=aarch64-linux-gnu-ar \
	CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' \
	PKG_CONFIG='env PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
		PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config'

ARM64_BOOT = UTRACE=$(ARM64_BUILD)/utrace VM_ROOT=$(ARM64_ROOT) tests/vm/boot build/vm/arm64/$*
# The guest lacks clang, mold, make and the tools of packaging, which these run by themselves, and
# the host lacks clang's sanitizers for arm64. The kernel warns of gdb's single step after a uprobe.
ARM64_UNIT_TESTS = $(filter-out %/debug_file_test,$(ARM64_UNIT_PROGRAMS))
ARM64_LEFT_OUT = --ignore tests/e2e/test_install.py --ignore tests/e2e/test_completion.py \
	--ignore tests/e2e/test_libraries_check.py \
	--deselect test_liveness.py::test_no_probe_goes_on_a_debuggers_breakpoint \
	--deselect 'test_values.py::test_no_value_is_shifted_or_invented[clang' \
	--deselect 'test_jump_mappings.py::test_stubs_stay_out_of_a_sanitizers_way[clang'
ARM64_TARGETS := $(VM_KERNELS:%=test-vm-arm64/%)

.PHONY: arm64 lint-arm64 arm64-programs test-vm-arm64 $(ARM64_TARGETS)

arm64:
	@tests/install-packages pkg-config python3 g++-aarch64-linux-gnu
	@$(MAKE) $(SUBMAKE_FLAGS) arm64-programs

arm64-programs: $(ARM64_ROOT)/unpacked
	@$(MAKE) $(SUBMAKE_FLAGS) $(ARM64_SETTINGS) all $(ARM64_UNIT_PROGRAMS)

test-vm-arm64:
	@tests/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(VM_PACKAGES) $(ARM64_PACKAGES)
	$(call vm_run,$(ARM64_TARGETS))

$(ARM64_TARGETS): test-vm-arm64/%: build/vm/arm64/%/vmlinuz arm64-programs vm-bytecode
	@$(VM_LOGGED) $(ARM64_BOOT) $(VM_PASSES) $(VM_SUITE) $(ARM64_LEFT_OUT) \
		--pass unit $(ARM64_UNIT_TESTS:%=--unit %)

build/vm/arm64/%/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel arm64 $* $(@D)

$(ARM64_ROOT)/unpacked: tests/vm/fetch-root tests/vm/arm64.mk
	tests/vm/fetch-root arm64 $(@D) $(ARM64_ROOT_PACKAGES)
	@touch $@

# Linting needs only the C library's headers for arm64, and gets the rest from this machine.
LINT_PACKAGES += clang libc6-dev-arm64-cross
ARM64_LINT_C := $(wildcard lib/arch/aarch64/*.c tests/*/aarch64*.c)
$(ARM64_LINT_C:%=lint-tidy/%) lint-arm64: \
	CPPFLAGS += --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include

lint-tidy: lint-arm64
lint-arm64:
	@clang $(CPPFLAGS_ALL) $(WARNINGS) -Werror -fsyntax-only \
		$(filter-out tests/fixtures/%,$(ARM64_LINT_C))

# SPDX-License-Identifier: GPL-2.0-or-later
#
# make soak           200 runs against busy C, C++ and Go processes, each ended at a random moment,
#                     and then a thousand attaches (root)
# make soak-vm/6.12   the same under emulation, on a kernel of tests/vm/vm.mk
#
# SOAK_FLAGS=--help lists the options.

SOAK_PACKAGES := python3 g++ golang-go
SOAK_BUILD := $(BUILD)/tests/soak
SOAK_OBJECTS := $(addprefix $(SOAK_BUILD)/,churn.o sums.o blocking.o offspring.o)
SOAK = env PYTHONPATH=tests/e2e $(PYTHON) -B tests/soak/soak.py --programs $(SOAK_BUILD) \
	$(SOAK_FLAGS)
SOAK_VM_TARGETS := $(VM_KERNELS:%=soak-vm/%)

.PHONY: soak soak-programs $(SOAK_VM_TARGETS)

soak:
	@tests/install-packages $(BUILD_PACKAGES) $(SOAK_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) soak-programs
	UTRACE=$(BUILD)/utrace $(SOAK)

$(SOAK_VM_TARGETS): soak-vm/%:
	@tests/install-packages $(BUILD_PACKAGES) $(SOAK_PACKAGES) $(VM_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) soak-programs build/vm/$*/vmlinuz
	$(VM_BOOT) env UTRACE_TEST_DEADLINE=120 $(SOAK)

soak-programs: $(BUILD)/utrace $(addprefix $(SOAK_BUILD)/churn-,c c++ go)
	@:

# The traced programs are built without our flags.
SOAK_COMPILE = -O2 -g -D_GNU_SOURCE -pthread -Wall -Wextra -o $@ $(filter-out %.h,$^)

$(SOAK_OBJECTS): $(SOAK_BUILD)/%.o: tests/soak/%.c tests/soak/churn.h
	@mkdir -p $(@D)
	@$(CC) -c $(SOAK_COMPILE)

$(SOAK_BUILD)/churn-c: $(SOAK_OBJECTS)
	@$(CC) $(SOAK_COMPILE)

$(SOAK_BUILD)/churn-c++: tests/soak/throwing.cpp $(SOAK_OBJECTS)
	@$(CXX) $(SOAK_COMPILE)

$(SOAK_BUILD)/churn-go: tests/soak/churn.go
	@GOCACHE=$(CURDIR)/build/go-cache CGO_ENABLED=0 GO111MODULE=off go build -o $@ $<

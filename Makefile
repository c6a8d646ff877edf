# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make            build build/utrace; SANITIZE=1 adds ASan and UBSan, WERROR=1 adds -Werror
#
# For a cross build set CC, AR, PKG_CONFIG, CPPFLAGS and LDFLAGS, and a BUILD folder of its own.
# `make test ELFUTILS=/opt/elfutils` tries the libelf and libdw of that prefix, in build/elfutils.
#
# cmd/package/package.mk adds install, uninstall, dist and deb, cmd/package/static.mk adds static,
# and tests/tests.mk adds demo, test and lint.

VERSION = 0.2.0
BUILD ?= build$(if $(ELFUTILS),/elfutils)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# `make demo` installs the compiler after make has started.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))

# What only one processor needs.
LIBS_x86_64 = -lZydis

# Knows each library's least version, and its package for apt and for dnf.
LIBRARIES = cmd/package/libraries
BUILD_PACKAGES = gcc pkg-config $(shell $(LIBRARIES) packages $(ARCH))

ifdef ELFUTILS
$(if $(wildcard $(ELFUTILS)/lib/libdw.so),,$(error there is no lib/libdw.so in $(ELFUTILS)))
ELFUTILS_FLAGS = -isystem $(ELFUTILS)/include
ELFUTILS_LIBS = -L$(ELFUTILS)/lib -ldw -lelf \
		-Wl,-rpath,$(abspath $(BUILD)):$(abspath $(ELFUTILS)/lib)
endif

# Deferred to the shell, since `make demo` installs the libraries after make has started.
MODULES = libtracefs libtraceevent $(if $(ELFUTILS),,libdw libelf)
MODULE_FLAGS = $(ELFUTILS_FLAGS) \
	       $$($(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null | sed -E 's/(^| )-I/ -isystem /g')
LIBS = $(ELFUTILS_LIBS) $$($(PKG_CONFIG) --libs $(MODULES)) -liberty -llzma -lyajl $(LIBS_$(ARCH))

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	   $(if $(WERROR),-Werror)
SANITIZERS = $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
CPPFLAGS_ALL = -std=gnu17 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Ilib $(MODULE_FLAGS) $(CPPFLAGS)
# On x86, gcc clears a struct by rep stos, which is slow to start, and each event has several.
TUNING := $(shell $(CC) -Werror -mstringop-strategy=libcall -E -x c /dev/null >/dev/null 2>&1 && \
		  echo -mstringop-strategy=libcall)
COMPILE = $(CC) $(CPPFLAGS_ALL) $(WARNINGS) $(SANITIZERS) $(TUNING) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

LIB_SOURCES = $(filter-out lib/recorder/%, \
		$(wildcard lib/*/*.c lib/engine/*/*.c lib/arch/$(ARCH)/*.c))
CMD_SOURCES = $(wildcard cmd/*.c)
SOURCES = $(LIB_SOURCES) $(CMD_SOURCES)

all: $(BUILD)/utrace

$(BUILD)/utrace: $(CMD_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libutrace.a
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/libutrace.a: $(LIB_SOURCES:%.c=$(BUILD)/%.o) Makefile
	@$(RM) $@
	@$(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

# An edit of this file compiles everything again only if it changes the flags.
$(BUILD)/flags: $(BUILD)/libraries-found ;
$(BUILD)/libraries-found: Makefile $(LIBRARIES)
	@PKG_CONFIG='$(PKG_CONFIG)' $(LIBRARIES) check $(ARCH) $(CC) $(CPPFLAGS_ALL)
	@mkdir -p $(@D) && touch $@
	@flags=$$(echo $(COMPILE)); \
	[ "$$flags" = "$$(cat $(@D)/flags 2>/dev/null)" ] || echo "$$flags" >$(@D)/flags

# Some builds of elfutils have a libdebuginfod that does nothing, so the system's is found first.
ifdef ELFUTILS
$(BUILD)/libutrace.a: | $(BUILD)/libdebuginfod.so.1
$(BUILD)/libdebuginfod.so.1: | $(BUILD)/libraries-found
	ln -sf $$($(CC) -print-file-name=$(@F)) $@
endif

clean:
	$(RM) -r $(BUILD)

.PHONY: all clean
.DELETE_ON_ERROR:

-include $(SOURCES:%.c=$(BUILD)/%.d)
include lib/recorder/recorder.mk tests/tests.mk tests/bench/bench.mk cmd/package/package.mk \
	cmd/package/static.mk

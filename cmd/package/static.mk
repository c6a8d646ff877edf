# SPDX-License-Identifier: GPL-2.0-or-later
#
# make static          build/static/ARCH/utrace, which needs no library, and its NOTICES: for this
#                      processor, and on x86-64 for arm64 too. static/x86_64 or static/aarch64 is one
# make static-source   build/static/source: the source that has to be offered with those files
#
# They need Debian, and download from its archive: Zydis's source, and arm64's libraries. The
# objects are those of `make deb`, unless STATIC_OBJECTS names another BUILD.

STATIC = $(BUILD)/static
STATIC_ARCHES = $(ARCH) $(if $(filter x86_64,$(ARCH)),aarch64)
STATIC_OBJECTS = $(BUILD)/hardened
# libdw.a needs it.
STATIC_LIBRARIES = libbz2-dev
STATIC_SCRIPTS = cmd/package/static
LINT_SHELL += $(addprefix $(STATIC_SCRIPTS)/,build-archive fetch-source fetch-sysroot write-notices)

STATIC_FLAGS = $(foreach name,CFLAGS CPPFLAGS LDFLAGS,$(name)="$$($(HARDENED) $(name))") SANITIZE=

.PHONY: static static/x86_64 static/aarch64 static-archives static-of-build static-source

static:
	@for arch in $(STATIC_ARCHES); do $(MAKE) $(SUBMAKE_FLAGS) static/$$arch || exit; done

static/$(ARCH):
	@tests/install-packages $(BUILD_PACKAGES) $(STATIC_LIBRARIES) $(DEB_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) static-of-build BUILD=$(STATIC_OBJECTS) OUT=$(STATIC)/$(ARCH) \
		$(STATIC_FLAGS) PKG_CONFIG='$(PKG_CONFIG) --static'

ifeq ($(ARCH),x86_64)
STATIC_CROSS = $(abspath $(BUILD))/hardened-aarch64
STATIC_CROSS_LIBRARIES = $(STATIC_CROSS)/root/usr/lib/aarch64-linux-gnu

# Without -B, the compiler's own copy of glibc comes first, and that gets no security updates.
static/aarch64:
	@tests/install-packages gcc-aarch64-linux-gnu pkg-config $(DEB_PACKAGES)
	@$(STATIC_SCRIPTS)/fetch-sysroot arm64 $(STATIC_CROSS)/root \
		$$($(LIBRARIES) packages aarch64) $(STATIC_LIBRARIES)
	@export DEB_HOST_ARCH=arm64 PKG_CONFIG_SYSROOT_DIR=$(STATIC_CROSS)/root \
		PKG_CONFIG_LIBDIR=$(STATIC_CROSS_LIBRARIES)/pkgconfig && \
	$(MAKE) $(SUBMAKE_FLAGS) static-of-build BUILD=$(BUILD)/hardened-aarch64 \
		OUT=$(STATIC)/aarch64 $(STATIC_FLAGS) PKG_CONFIG='$(PKG_CONFIG) --static' \
		STATIC_SYSROOT=$(STATIC_CROSS)/root AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(STATIC_CROSS)/root -B$(STATIC_CROSS_LIBRARIES)'
else
static/x86_64:
	$(error the file for x86-64 can only be built on x86-64)
endif

STATIC_ARCHIVES = $(BUILD)/from-source
STATIC_BUILD_ARCHIVE = DPKG_ADMINDIR=$(STATIC_SYSROOT)/var/lib/dpkg \
		       $(STATIC_SCRIPTS)/build-archive $(STATIC_ARCHIVES)

# Debian has Zydis only as a shared library, and the libelf.a of elfutils 0.192 lacks one file.
static-archives:
	@mkdir -p $(STATIC_ARCHIVES)
	@[ $(ARCH) != x86_64 ] || $(STATIC_BUILD_ARCHIVE) libzydis-dev 'src/*.c' \
		$(CC) $(CPPFLAGS) $(CFLAGS) -DZYDIS_STATIC_BUILD -Iinclude -Isrc
	@! $(PKG_CONFIG) --exact-version=0.192 libelf || $(STATIC_BUILD_ARCHIVE) libelf-dev \
		lib/eu-search.c $(CC) $(CPPFLAGS) $(CFLAGS) -D_GNU_SOURCE -Ilib

# These come before libutrace.a, and so take the place of its files of the same names.
STATIC_SOURCES = $(wildcard $(STATIC_SCRIPTS)/*.c)
-include $(STATIC_SOURCES:%.c=$(BUILD)/%.d)

# glibc has the linker warn of each function that would load a shared library, such as getpwnam.
STATIC_LDFLAGS = -static-pie -Wl,--fatal-warnings,--wrap=dlopen,-z,text,--gc-sections
STATIC_LIBS = $(filter-out -lZydis,$(LIBS:-lyajl=-lyajl_s)) \
	      $$(find $(STATIC_ARCHIVES) -maxdepth 1 -name '*.a')

# It is linked every time, so that the notices are of the libraries that are in it.
static-of-build: $(CMD_SOURCES:%.c=$(BUILD)/%.o) $(STATIC_SOURCES:%.c=$(BUILD)/%.o) \
		 $(BUILD)/libutrace.a static-archives
	@echo "  LD $(OUT)/utrace"
	@$(LINK) $(STATIC_LDFLAGS) -Wl,-Map=$(BUILD)/utrace-static.map -o $(BUILD)/utrace-static \
		$(filter %.o %.a,$^) $(STATIC_LIBS)
	@mkdir -p $(OUT) && $(RM) $(addprefix $(OUT)/,utrace NOTICES SOURCES)
	@$(STATIC_SCRIPTS)/write-notices $(VERSION) $(BUILD)/utrace-static.map $(OUT) $(STATIC_SYSROOT)
	@$$($(CC) -print-prog-name=objcopy) --strip-all $(BUILD)/utrace-static $(OUT)/utrace

static-source: static
	@$(RM) -r $(STATIC)/source
	@$(MAKE) $(SUBMAKE_FLAGS) dist OUT=$(STATIC)/source
	$(STATIC_SCRIPTS)/fetch-source $(STATIC)/source \
		$$(sort -u $(STATIC_ARCHES:%=$(STATIC)/%/SOURCES))

include tests/static/static.mk

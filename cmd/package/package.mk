# SPDX-License-Identifier: GPL-2.0-or-later
#
# make install     the program, its manual and its completions, honouring PREFIX and DESTDIR
# make uninstall   remove them again
# make dist        build/utrace-VERSION.tar.gz
# make deb         build/utrace_VERSION_ARCH.deb; MAINTAINER='Name <address>' says whose it is
# make distcheck   make the package from the tarball, and trace with what it holds (needs root)

PREFIX ?= /usr/local
OUT ?= $(BUILD)

DEB_PACKAGES = dpkg-dev binutils
TEST_PACKAGES += $(DEB_PACKAGES) bash-completion zsh fish
LINT_SHELL += cmd/completion/utrace.bash cmd/package/make-deb cmd/package/check-hardening \
	      $(LIBRARIES)
# A guest has no package database.
VM_NATIVE_ONLY += --deselect test_install.py::test_the_package_holds_a_program_that_traces

.PHONY: install uninstall dist deb deb-of-build check-hardening distcheck

PAGES = $(notdir $(wildcard man/*.[1-8]))
INSTALLED = $(DESTDIR)$(PREFIX)
FOR_BASH = $(INSTALLED)/share/bash-completion/completions/utrace
FOR_FISH = $(INSTALLED)/share/fish/vendor_completions.d/utrace.fish
FOR_ZSH = $(INSTALLED)/share/zsh/$(ZSH_FOLDER)/_utrace
# Debian's zsh searches site-functions only under /usr/local.
IN_DEBIANS_USR = $(and $(filter /usr,$(PREFIX)),$(wildcard /etc/debian_version))
ZSH_FOLDER ?= $(if $(IN_DEBIANS_USR),vendor-completions,site-functions)

define INSTALL_FILES
install -D -m 755 $< "$(INSTALLED)/bin/utrace"
install -D -m 644 cmd/completion/utrace.bash "$(FOR_BASH)"
install -D -m 644 cmd/completion/utrace.fish "$(FOR_FISH)"
install -D -m 644 cmd/completion/utrace.zsh "$(FOR_ZSH)"
for page in $(PAGES); do \
	install -D -m 644 man/$$page "$(INSTALLED)/share/man/man$${page##*.}/$$page" || exit; \
done
endef

install: $(BUILD)/utrace
	$(INSTALL_FILES)

uninstall:
	$(RM) "$(INSTALLED)/bin/utrace" "$(FOR_BASH)" "$(FOR_FISH)" "$(FOR_ZSH)"
	for page in $(PAGES); do $(RM) "$(INSTALLED)/share/man/man$${page##*.}/$$page" || exit; done

# The same sources give the same bytes. In a tarball, every file has the time of the last commit.
SOURCE_DATE_EPOCH ?= $(shell git --git-dir=.git log -1 --format=%ct 2>/dev/null || \
			     stat -c %Y Makefile)
DIST = utrace-$(VERSION)
DIST_FILES = COPYING Makefile README cmd lib man tests .ci .clang-format .clang-tidy .flake8

dist:
	@mkdir -p $(OUT)
	tar -cf $(OUT)/$(DIST).tar.gz --use-compress-program='gzip -9n' --transform='s,^,$(DIST)/,S' \
		--sort=name --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner \
		--mode=u+w,go=u-w --exclude=__pycache__ $(DIST_FILES)

# check-hardening reads the options that each object records, as clang does only when asked.
HARDENED = DEB_BUILD_MAINT_OPTIONS=hardening=+all DEB_CFLAGS_MAINT_APPEND=-grecord-gcc-switches \
	   dpkg-buildflags --get
MAINTAINER ?= Local build <nobody@localhost.invalid>
export MAINTAINER

DEB_SETTINGS = BUILD=$(BUILD)/hardened OUT=$(OUT) \
	       $(foreach name,CFLAGS CPPFLAGS LDFLAGS,$(name)="$$($(HARDENED) $(name))")

deb:
	@tests/install-packages $(BUILD_PACKAGES) $(DEB_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) check-hardening $(DEB_SETTINGS)
	@$(MAKE) $(SUBMAKE_FLAGS) deb-of-build $(DEB_SETTINGS)

check-hardening: $(BUILD)/utrace
	@CFLAGS='$(CFLAGS)' cmd/package/check-hardening $< $(SOURCES:%.c=$(BUILD)/%.o) \
		$(BUILD)/lib/recorder/image.o

deb-of-build: INSTALLED = $(OUT)/deb/root/usr
deb-of-build: ZSH_FOLDER = vendor-completions
deb-of-build: $(BUILD)/utrace
	$(RM) -r $(OUT)/deb
	$(INSTALL_FILES)
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) cmd/package/make-deb $(VERSION) $(OUT)/deb $(OUT) \
		$(if $(ELFUTILS),--ignore-missing-info)
	$(RM) -r $(OUT)/deb

distcheck: dist $(BUILD)/demo
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	tar -xf $(OUT)/$(DIST).tar.gz -C $$scratch && cp $(BUILD)/demo $$scratch && cd $$scratch && \
	$(MAKE) -C $(DIST) deb BUILD=build OUT=$$scratch && $(RM) -r $(DIST) && \
	dpkg-deb --extract utrace_*.deb . && \
	usr/bin/utrace -o trace 'parse_*' -- ./demo '2*(3+4)' && grep 'parse_sum = 14' trace

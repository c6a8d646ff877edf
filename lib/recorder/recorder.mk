# SPDX-License-Identifier: GPL-2.0-or-later
#
# The recorder runs in the target, so it takes none of the user's flags. It is linked by itself,
# which proves that it needs no library, and goes into utrace as data.

RECORDER_SOURCES = $(filter-out %/image.c,$(wildcard lib/recorder/*.c)) \
		   $(wildcard lib/arch/$(ARCH)/recorder_*.S)
RECORDER_FLAGS_x86_64 = -fcf-protection=none -mno-red-zone -mprfchw
# Go's signal handler takes x28 for the goroutine, and x18 may be a shadow call stack.
RECORDER_FLAGS_aarch64 = -ffixed-x18 -ffixed-x28 \
	-mbranch-protection=none -mno-outline-atomics -mcmodel=tiny
RECORDER_FLAGS = -std=gnu17 -D_GNU_SOURCE -U_FORTIFY_SOURCE -Ilib $(WARNINGS) -O2 -fPIE \
	-ffreestanding -fno-stack-protector -fno-jump-tables -fno-asynchronous-unwind-tables \
	-fomit-frame-pointer -mgeneral-regs-only $(RECORDER_FLAGS_$(ARCH))

$(BUILD)/recorder.bin: $(RECORDER_SOURCES) $(wildcard lib/recorder/*.h) lib/values/fetch.h lib/arch/hit_layout.h \
		       lib/arch/hit_inline.h lib/arch/location.h lib/recorder/recorder.ld lib/recorder/recorder.mk | $(BUILD)/libraries-found
	@echo "  LD $@"
	@$(CC) $(RECORDER_FLAGS) -nostdlib -pie -Wl,-T,lib/recorder/recorder.ld,-e,0 \
		-Wl,--build-id=none -o $(BUILD)/recorder.elf $(RECORDER_SOURCES)
	@$$($(CC) -print-prog-name=objcopy) -O binary -j .text $(BUILD)/recorder.elf $@

# Link-time optimization would hide from the archive's index what top-level assembly defines.
$(BUILD)/lib/recorder/image.o: lib/recorder/image.c $(BUILD)/recorder.bin $(BUILD)/flags
	@mkdir -p $(@D)
	@$(COMPILE) -fno-lto -Wa,-I$(BUILD) -c -o $@ $<

$(BUILD)/libutrace.a: $(BUILD)/lib/recorder/image.o

# SPDX-License-Identifier: GPL-2.0-or-later
#
# make bench   time utrace beside other tracers and the bare kernel, as root on a quiet machine
#              (BENCH_FLAGS='calls start --runs 1 --scale 0.3'; --help lists the rows)

BENCH_PACKAGES := python3 python3-dbg binutils bpftrace linux-perf uftrace ltrace nginx-light nodejs
BENCH_SERVERS := redis-tools postgresql
BENCH := $(BUILD)/tests/bench
BENCH_PROGRAMS := $(addprefix $(BENCH)/,calls cet pointer library libwork.so optimised \
	many100 many1000 many10000 many100000 paused perf_floor pipeline)

.PHONY: bench bench-programs

bench:
	@tests/install-packages $(BUILD_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) $(SUBMAKE_FLAGS) bench-programs
	@test -d $(BENCH)/packages || tests/bench/unpack-packages $(BENCH)/packages $(BENCH_SERVERS) || \
		echo "Going on without: $(BENCH_SERVERS)" >&2
	@exec $(PYTHON) -B tests/bench/bench.py --build $(BUILD) $(BENCH_FLAGS)

bench-programs: $(BUILD)/utrace $(BENCH_PROGRAMS)
	@:

$(BENCH_PROGRAMS): tests/bench/bench.mk tests/bench/work.h tests/bench/many.h | $(BENCH)

$(BENCH):
	@mkdir -p $@

# The traced programs are built without our flags. At -O0 a function begins with push.
BENCH_CC = $(CC) -g -O0 -fcf-protection=none -pthread -Wall -Wextra -o $@ $(filter %.c,$^)

$(BENCH)/cet: BENCH_VARIANT = -fcf-protection=full
$(BENCH)/pointer: BENCH_VARIANT = -DTHROUGH_POINTER
$(BENCH)/optimised: BENCH_VARIANT = -O2 -fomit-frame-pointer -fno-optimize-sibling-calls

$(addprefix $(BENCH)/,calls cet pointer optimised): tests/bench/driver.c tests/bench/work.c
	@$(BENCH_CC) $(BENCH_VARIANT)

$(BENCH)/libwork.so: tests/bench/work.c
	@$(BENCH_CC) -shared -fPIC -Wl,-soname,libwork.so

$(BENCH)/library: tests/bench/driver.c $(BENCH)/libwork.so
	@$(BENCH_CC) -L$(BENCH) -lwork -Wl,-rpath,'$$ORIGIN'

$(filter $(BENCH)/many%,$(BENCH_PROGRAMS)): $(BENCH)/many%: tests/bench/many.c
	@$(BENCH_CC) -DFUNCTIONS=$*

$(BENCH)/paused: tests/bench/paused.c
	@$(BENCH_CC)

$(BENCH)/perf_floor: $(BENCH)/perf_floor.o
	@$(LINK) -o $@ $(filter %.o,$^)

$(BENCH)/pipeline: $(BENCH)/pipeline.o $(filter-out %/main.o,$(CMD_SOURCES:%.c=$(BUILD)/%.o)) \
		$(BUILD)/libutrace.a
	@$(LINK) -o $@ $(filter %.o %.a,$^) $(LIBS)

-include $(BENCH)/pipeline.d

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/hit_cost.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "arch/breakpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/uprobe/perf_cpu.h"
#include "engine/uprobe/unkillable.h"
#include "engine/uprobe/uprobe_capabilities.h"

enum {
	USUAL_EMULATED_NS = 1400,
	USUAL_STEPPED_NS = 5100,
	COLD_CACHES_NS = 700, /* a real hit does not come from a tight loop */
	RECORD_NS = 500,
	LOAD_NS = 10,
	STACK_NS = 8000,

	BATCHES = 8,
	BATCH_CALLS = 32,
};

struct trial {
	int fd;
	void (*code)(void);
	struct hit_costs costs;
	struct error *err;
	bool is_done;
};

/* The fastest batch is the one that nothing has interrupted. */
__attribute__((no_sanitize("undefined"))) static uint64_t time_call(void (*code)(void))
{
	uint64_t least_ns = UINT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start_ns = clock_now_ns();

		for (int i = 0; i < BATCH_CALLS; i++)
			code();
		least_ns = MIN(least_ns, clock_now_ns() - start_ns);
	}
	return least_ns / BATCH_CALLS;
}

static bool time_probe(const struct trial *trial, size_t file_offset, uint64_t *out_ns)
{
	AUTO(free) char *type = file_read("/sys/bus/event_source/devices/uprobe/type");
	AUTO(free) char *path = string_format("/proc/self/fd/%d", trial->fd);

	if (!type)
		return fail_errno(trial->err, "cannot find the uprobes of perf");

	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = strtoul(type, NULL, 10),
					.uprobe_path = (uintptr_t)path,
					.probe_offset = file_offset };
	AUTO(close) int event = perf_open_event(&attr, 0, -1);
	uint64_t hits = 0;

	if (event < 0)
		return fail_errno(trial->err, "cannot open a perf event");
	*out_ns = time_call(trial->code);
	return (read(event, &hits, sizeof(hits)) == sizeof(hits) && hits) ||
	       fail(trial->err, "the probe did not fire");
}

static void run_trial(void *context)
{
	struct trial *trial = context;

	trial->is_done =
		time_probe(trial, arch_probe_trial.emulated_at, &trial->costs.emulated_ns) &&
		time_probe(trial, arch_probe_trial.stepped_at, &trial->costs.stepped_ns);
}

bool hit_costs_measure(struct hit_costs *out, struct error *err)
{
	size_t size = sizeof(arch_probe_trial.code);
	AUTO(close) int fd = memfd_create("utrace-trial", MFD_CLOEXEC);
	void *code = MAP_FAILED;

	*out = (struct hit_costs){ USUAL_EMULATED_NS, USUAL_STEPPED_NS };
	if (fd >= 0 && write(fd, arch_probe_trial.code, size) == (ssize_t)size)
		code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code == MAP_FAILED)
		return fail_errno(err, "cannot map code");

	struct trial trial = { fd, (void (*)(void))code, .err = err };

	unkillable_run(run_trial, &trial);
	munmap(code, size);
	if (trial.is_done)
		*out = trial.costs;
	return trial.is_done;
}

uint64_t hit_cost_ns(const struct hit_costs *costs, const struct site *site)
{
	bool is_stepped = site->hit_ns > uprobe_capabilities.min_hit_ns;
	uint64_t cost_ns = (is_stepped ? costs->stepped_ns : costs->emulated_ns) + COLD_CACHES_NS +
			   RECORD_NS + (site->has_stack ? STACK_NS : 0);

	vector_each(fetch, &site->fetches)
		cost_ns += (uint64_t)LOAD_NS * (fetch->loads + fetch->block_words);
	return cost_ns;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/points.h"

#include <inttypes.h>
#include <sys/param.h>

#include "plan/plan_values.h"

/* No engine checks that a probe is where an instruction begins. */
static bool find_reached(const struct match *match, struct instruction *out, struct error *err)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range extent = { match->vaddr, 0 };

	symbols_extent(match->binary, match->vaddr, &extent);
	if (!cfg_read(match->binary, extent.start, &cfg, err))
		return fail(err,
			    "cannot tell if %s is the start of an instruction: in its function, %s",
			    match->name, err->text);

	const struct instruction *around = cfg_around(&cfg, match->vaddr);

	if (!around)
		return fail(err, "%s is not on an instruction boundary that its function reaches",
			    match->name);
	*out = *around;
	return around->vaddr == match->vaddr ||
	       fail(err,
		    "%s is not on an instruction boundary (the nearest are %#" PRIx64
		    " and %#" PRIx64 ")",
		    match->name, around->vaddr, around->vaddr + around->length);
}

/*
 * A place that the compiler names may be reached only by the unwinder or from another part, so it
 * is enough that decoding in a straight line comes to it. `step` is the last one that was found.
 */
static bool find_stated(const struct match *match, struct instruction *step)
{
	const struct segment *segment = binary_segment_at(match->binary, match->vaddr);
	struct range extent;

	if (!segment || !symbols_extent(match->binary, match->vaddr, &extent))
		return false;

	uint64_t start = step->vaddr >= extent.start && step->vaddr <= match->vaddr ? step->vaddr
										    : extent.start;
	size_t size = MIN(match->vaddr + MAX_INSTRUCTION_SIZE, segment->vaddrs.end) - start;
	AUTO(free)
	uint8_t *code = start >= segment->vaddrs.start ? memory_resize(NULL, size, 1) : NULL;

	if (!code || !binary_read(match->binary, start, code, size))
		return false;
	for (size_t at = 0; start + at <= match->vaddr; at += step->length) {
		if (!arch_decode(code + at, size - at, start + at, step))
			return false;
	}
	return step->vaddr == match->vaddr;
}

/* On arm64 the neighbours decide too whether it can be probed. `cfg` is the last that was read. */
static bool find_in_context(const struct match *match, struct cfg *cfg, struct instruction *out)
{
	struct range extent;
	struct error unused;

	if (!symbols_extent(match->binary, match->vaddr, &extent))
		return false;
	if (cfg->entry_vaddr != extent.start) {
		cfg_free(cfg);
		if (!cfg_read(match->binary, extent.start, cfg, &unused))
			cfg_free(cfg);
	}

	const struct instruction *found = cfg_at(cfg, match->vaddr);

	if (found)
		*out = *found;
	return found;
}

/* Without a function that frees, --leaks would list all that it frees. */
static bool skip_point(struct file_plan *file, const struct match *match, const char *reason,
		       struct error *err)
{
	if (match->heap_function && match->raw)
		return fail(err, "--leaks cannot watch %s in %s: %s", match->name,
			    file->binary->path, reason);
	plan_skip(file->plan, match->name, reason);
	return true;
}

static bool plan_point(struct file_plan *file, const struct match *match,
		       const struct instruction *instruction, struct error *err)
{
	static const enum point_kind kinds[] = {
		[MATCH_INSTRUCTION] = POINT_INSTRUCTION,
		[MATCH_LINE] = POINT_LINE,
		[MATCH_INLINED] = POINT_INLINE,
		[MATCH_USDT] = POINT_USDT,
	};
	const char *refusal = place_refusal(instruction, file_plan_constraints(file, match->vaddr));

	if (refusal) {
		AUTO(free)
		char *reason = string_format("it is %s, which cannot be probed", refusal);

		return skip_point(file, match, reason, err);
	}

	const struct capture *capture = plan_values_capture(file->plan, match);

	if (!capture)
		return true;

	struct traced *traced = file_plan_add_traced(
		file, match, (struct range){ match->vaddr, match->vaddr + 1 }, capture);
	struct site *site = file_plan_site(file, instruction);

	bool had_stack = site->has_stack;

	traced->point_kind = kinds[match->kind];
	traced->may_be_filtered = !match->span_marks.begins;
	if (match->usdt)
		site->semaphore_vaddr = match->usdt->semaphore_vaddr;
	map_add(&file->points, match->vaddr);
	plan_values_attach(file, site,
			   file_plan_add_action(file, site, &(struct place){ 0 }, ACTION_POINT),
			   traced);
	if (match->heap_function || (match->span_marks.ends && !match->span_marks.begins))
		site->has_stack = had_stack;
	return true;
}

bool points_plan(struct file_plan *file, const match_vector *matches, struct error *err)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct instruction instruction = { 0 };

	vector_each(match, matches) {
		if (match->kind == MATCH_FUNCTION || match->kind == MATCH_IMPORT ||
		    !map_add(&file->planned_points, match_key(match)))
			continue;

		bool is_typed = match->kind == MATCH_INSTRUCTION && !match->heap_function;

		if (is_typed && !find_reached(match, &instruction, err))
			return false;

		bool is_found = is_typed ||
				(arch.instruction_size ? find_in_context(match, &cfg, &instruction)
						       : find_stated(match, &instruction));

		if (!(is_found ? plan_point(file, match, &instruction, err)
			       : skip_point(file, match, "no instruction is known to begin there",
					    err)))
			return false;
	}
	return true;
}

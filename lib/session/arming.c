// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/arming.h"

#include <sys/param.h>

static void refuse(void *plan, const site_vector *sites, uint64_t since_ns, const char *reason)
{
	plan_refuse(plan, sites, since_ns, reason);
}

bool arming_init(struct arming *arming, const struct config *config, struct target *target,
		 struct search *search, struct error *err)
{
	struct engine_options running = {
		.plan = &arming->plan,
		.target = target,
		.files = &search->files,
		.reporter = search->files.reporter,
		.refuse = refuse,
		.refuse_context = &arming->plan,
		.has_command = config->launch.argv,
		.is_system_wide = config->file,
		.ignores_children = config->ignores_children,
		.wants_stacks = config->wants_stacks,
		.wants_switches = config->wants_cpu,
		.wants_comm = view_shows_comm(&config->view),
		.buffer_size = config->buffer_size,
		.max_overhead_ppm = config->max_overhead_ppm,
	};
	struct engine *engine = config->engine == ENGINE_JUMP
					? jump_engine_new(running)
					: uprobe_engine_new(running, &config->uprobe);
	struct plan_options planning = {
		.capabilities = engine->capabilities,
		.wants_returns = config->view.only != ONLY_ENTER,
		.wants_stacks = config->wants_stacks,
		.could_jump = config->could_jump,
		.returns = config->returns,
		.max_functions = config->max_functions,
		.values = &config->values,
	};

	*arming = (struct arming){ .search = search, .engine = engine };
	return plan_init(&arming->plan, planning, running.reporter, err);
}

bool arming_plan(struct arming *arming, struct error *err)
{
	bool is_planned = true;

	vector_each(matches, &arming->search->found)
		plan_survey(&arming->plan, matches);
	vector_each(matches, &arming->search->found)
		is_planned = is_planned && plan_add(&arming->plan, matches, err);
	search_clear_found(arming->search);
	return is_planned;
}

void arming_take_new(struct arming *arming, pid_t pid, site_vector *out)
{
	const site_vector *sites = &arming->plan.sites;

	arming->engine->ops->screen(arming->engine, arming->taken_sites, pid);
	for (; arming->taken_sites < sites->count; arming->taken_sites++) {
		if (!sites->items[arming->taken_sites]->is_refused)
			vector_push(out, sites->items[arming->taken_sites]);
	}
}

bool arming_prepare(struct arming *arming, const site_vector *sites, struct error *err)
{
	const struct search *search = arming->search;
	struct engine_outlook outlook = { search->first, search->has_library,
					  search_is_waiting(search) };

	plan_seal(&arming->plan, sites);
	return arming->engine->ops->prepare(arming->engine, sites, outlook, err);
}

bool arming_start(struct arming *arming, struct error *err)
{
	return arming->is_tracing = arming->engine->ops->start(arming->engine, err);
}

static bool add_new(struct arming *arming, pid_t pid, struct error *err)
{
	AUTO(vector_free) site_vector sites = { 0 };

	arming_take_new(arming, pid, &sites);
	plan_seal(&arming->plan, &sites);
	return arming->engine->ops->add(arming->engine, &sites, pid, err);
}

size_t arming_add(struct arming *arming, pid_t pid)
{
	if (!arming->search->found.count)
		return 0;

	const char *path = arming->search->found.items[0].items[0].binary->path;
	size_t before = plan_count_functions(&arming->plan);
	struct error err;

	if (arming_plan(arming, &err) && add_new(arming, pid, &err))
		return MAX(plan_count_functions(&arming->plan), before) - before;
	report(arming->plan.reporter, REPORT_WARNING, "%s is not traced: %s", path, err.text);
	return 0;
}

void arming_drop_file(struct arming *arming, struct binary *binary, const char *reason)
{
	AUTO(vector_free) site_vector sites = { 0 };

	vector_each(site, &arming->plan.sites) {
		if ((*site)->binary == binary)
			vector_push(&sites, *site);
	}
	plan_refuse(&arming->plan, &sites, engine_now_ns(arming->engine), reason);
	arming->engine->ops->remove_refused(arming->engine);
	cache_retire(&arming->search->files.cache, binary);
	binary_release(binary);
}

void arming_maintain(struct arming *arming)
{
	AUTO(map_free) struct map deleted = { 0 };

	arming->engine->ops->maintain(arming->engine, &deleted);
	map_each(slot, &deleted) {
		struct binary *binary = (struct binary *)slot->key;

		cache_retire(&arming->search->files.cache, binary);
		plan_retire(&arming->plan, binary);
		vector_push(&arming->deleted, binary);
		arming->deleted_ns = engine_now_ns(arming->engine);
	}
}

void arming_caught_up(struct arming *arming, uint64_t read_ns)
{
	arming->engine->ops->caught_up(arming->engine, read_ns);
	if (read_ns < arming->deleted_ns)
		return;
	vector_each(binary, &arming->deleted)
		binary_release(*binary);
	arming->deleted.count = 0;
}

void arming_stop(struct arming *arming, bool has_failed)
{
	arming->engine->ops->stop(arming->engine, has_failed);
	arming->is_tracing = false;
}

void arming_free(struct arming *arming)
{
	if (arming->engine)
		arming->engine->ops->free(arming->engine);
	plan_free(&arming->plan);
	vector_free(&arming->deleted);
}

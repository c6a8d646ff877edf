// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/startup.h"

#include <sys/resource.h>

#include "match/listing.h"
#include "process/account.h"
#include "process/attach.h"
#include "process/kernel_features.h"
#include "process/loader_wait.h"
#include "session/import_resolver.h"

struct search_options startup_search_options(const struct config *config)
{
	return (struct search_options){
		.patterns = &config->patterns,
		.exclusions = &config->exclusions,
		.within = &config->view.within,
		.spans = &config->spans,
		.argv = config->launch.argv,
		.file = config->file,
		.searches_libraries = config->searches_libraries,
		.traces_library_calls = config->traces_library_calls,
		.wants_own_code = config->wants_own_code,
		.wants_allocators = config->view.wants_leaks,
		.has_descendants = config->wants_children,
		.is_pretty = config->values.is_pretty,
		.waits = config->waits,
		.is_tracing = config->mode == MODE_TRACE,
		.has_other_events = config->uprobe.profile_hz || config->uprobe.kernel_events.count,
	};
}

/* The file is checked before it is run, so that a bad one gets a better error than exec's. */
static bool open_program(const struct launch *launch, struct target *target, struct search *search,
			 struct error *err)
{
	AUTO(free) char *path = NULL;
	struct binary *binary;

	if (!launch_find(launch->argv[0], &path, err)) {
		target->exec_errno = err->code;
		return false;
	}
	if (launch_is_script(path))
		search_expect_script(search);
	else if (!mapped_files_open_path(&search->files, 0, path, &binary, err))
		return false;
	if (!target_launch(target, launch, path, err))
		return false;
	if (launch->user)
		account_check_group_sources(launch->user, search->files.reporter);
	return kernel_features_check_ptrace(target->program, err);
}

/* After the program has started, so that it keeps the limit that it was given. */
static void raise_descriptor_limit(void)
{
	enum {
		KERNEL_DEFAULT_MAX = 1 << 20
	};
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
	    (limit.rlim_max < KERNEL_DEFAULT_MAX &&
	     setrlimit(RLIMIT_NOFILE, &(struct rlimit){ KERNEL_DEFAULT_MAX, KERNEL_DEFAULT_MAX }) ==
		     0))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool search_root(struct startup *startup, pid_t pid, struct error *err)
{
	struct search *search = startup->search;
	struct target *target = startup->target;
	bool needs_libraries;

	if (search_skips_loader(search, pid) &&
	    !loader_wait_for_program(target, &search->files, err))
		return false;
	if (!search_executable(search, pid, &needs_libraries, err))
		return false;
	startup->is_past_loader =
		(needs_libraries || startup->config->wants_stacks) && target->program;
	if (startup->is_past_loader && !loader_wait_for_libraries(target, &search->files, err))
		return false;
	return !needs_libraries || search_libraries(search, pid, err);
}

bool startup_attach(const struct config *config, struct target *target, struct mapped_files *files,
		    struct error *err)
{
	target->wanted = (struct wanted_processes){
		.pids = &config->pids,
		.names = config->process_names.items,
		.name_count = config->process_names.count,
		.has_descendants = config->wants_children,
	};
	raise_descriptor_limit();
	return attach_processes(target, files, err);
}

static bool search_processes(struct startup *startup, struct error *err)
{
	struct search *search = startup->search;
	struct target *target = startup->target;

	if (config_attaches(startup->config)) {
		if (!startup_attach(startup->config, target, &search->files, err))
			return false;
		search->options.pid_count = target->roots.count;
	}
	/* Or a stripped shell among a server's children would have '*' select all of libc. */
	for (size_t i = 0; startup->config->wants_children && i < target->roots.count; i++)
		search_executable(search, target->roots.items[i].pid, &(bool){ false },
				  &(struct error){ 0 });
	vector_each(root, &target->roots) {
		if (!search_root(startup, root->pid, err) &&
		    !(root->is_found && proc_is_ending(root->pid)))
			return false;
	}
	return search->first;
}

bool startup_search(struct startup *startup, struct error *err)
{
	const struct config *config = startup->config;
	struct engine *engine = startup->arming->engine;
	bool is_trace = config->mode == MODE_TRACE;

	if (is_trace && !engine->ops->check(engine, err))
		return false;
	if (!proc_check_ours(err))
		return false;
	if ((is_trace || !config->file) && !kernel_features_check_system_calls(err))
		return false;
	if (config->launch.argv &&
	    !open_program(&config->launch, startup->target, startup->search, err))
		return false;
	raise_descriptor_limit();
	if (is_trace && !engine->ops->reserve(engine, err))
		return false;
	return (config->file ? search_file(startup->search, config->file, err)
			     : search_processes(startup, err)) &&
	       search_check(startup->search, err);
}

/* An import's returns may be probed in its library, unless that would slow other processes,
 * or the engine could not take those probes out again. */
static bool plan_with_imports(struct startup *startup, struct error *err)
{
	struct arming *arming = startup->arming;
	AUTO(import_resolver_free)
	struct import_resolver resolver = import_resolver_of(
		startup->target, &startup->search->files, config_has_stacks(startup->config));

	resolver.is_past_loader = startup->is_past_loader;
	if (startup->target->is_held && arming->engine->pruning &&
	    !arming->engine->slows_bystanders)
		arming->plan.import_lookup = &resolver.lookup;

	bool is_planned = arming_plan(arming, err);

	arming->plan.import_lookup = NULL;
	return is_planned;
}

bool startup_plan(struct startup *startup, site_vector *out, struct error *err)
{
	struct arming *arming = startup->arming;
	bool is_waiting = search_is_waiting(startup->search);

	arming->plan.options.hazards =
		arming->engine->ops->find_hazards(arming->engine, is_waiting);
	if (!plan_with_imports(startup, err))
		return false;
	if (startup->config->mode == MODE_TRACE)
		arming_take_new(arming, 0, out);
	return is_waiting || !search_has_patterns(startup->search) ||
	       plan_check(&arming->plan, err);
}

bool startup_list(const struct startup *startup, struct buffer *out, struct error *err)
{
	const struct engine *engine = startup->arming->engine;
	enum mode mode = startup->config->mode;
	enum listing_kind kind = mode == MODE_VARIABLES ? LISTING_VARIABLES
				 : mode == MODE_LINES	? LISTING_LINES
							: LISTING_FUNCTIONS;

	if (mode == MODE_DRY_RUN)
		engine->ops->describe(engine, &startup->arming->plan.sites, out);
	vector_each(matches, &startup->search->found) {
		if (!listing_add(out, kind, matches, &startup->arming->plan.request, err))
			return false;
	}
	return true;
}

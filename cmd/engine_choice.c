// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine_choice.h"

#include "conflicts.h"
#include "engine/uprobe/tracefs_io.h"

static bool resolve_auto(struct config *config, const char *uprobe_option, struct error *err)
{
	config->engine = ENGINE_UPROBE;
	if (config->mode == MODE_TRACE && config_attaches(config) && geteuid() != 0 &&
	    !uprobe_option)
		return fail(err, "cannot trace: permission denied (run as root, or use -j, which "
				 "patches a process of your own)");
	if (!config->launch.argv || config->mode == MODE_DRY_RUN)
		return true;
	/* A listing shows what a trace would fetch, but is no reason to mount tracefs. */
	if (config->mode != MODE_TRACE) {
		if (geteuid() != 0 && !uprobe_option)
			config->engine = ENGINE_JUMP;
		return true;
	}
	if (tracefs_io_require(err))
		return true;
	if (!uprobe_option) {
		config->engine = ENGINE_JUMP;
		return true;
	}
	if (geteuid() != 0)
		return fail(err, "%s needs uprobes, which need root", uprobe_option);
	return fail(err, "%s needs uprobes; %s", uprobe_option, err->text);
}

bool engine_choice_resolve(struct config *config, struct error *err)
{
	const char *uprobe_option = conflicts_uprobe_option(config);

	if (config->engine == ENGINE_JUMP && uprobe_option)
		return fail(err, "%s needs uprobes, and cannot be used with -j", uprobe_option);
	if (config->engine == ENGINE_AUTO && !resolve_auto(config, uprobe_option, err))
		return false;
	config->could_jump = config->engine == ENGINE_UPROBE && !config->file && !uprobe_option;
	if (!config->max_functions)
		config->max_functions = config->engine == ENGINE_JUMP ? DEFAULT_MAX_JUMP_FUNCTIONS
								      : DEFAULT_MAX_FUNCTIONS;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/cap_messages.h"

#include <poll.h>

#include "session/site_names.h"

enum {
	FULL_LINE = 160
};

#define add(messages, ...) vector_push(&(messages)->unsaid, string_format(__VA_ARGS__))

static void add_name(struct buffer *line, const struct hot_spot *spot)
{
	uint64_t hundredths = (spot->cost_ppm + 50) / 100;

	buffer_format(line, "%s%s", line->length ? ", " : "", spot->traced->function.name);
	if (hundredths >= 1000)
		buffer_format(line, " (%ju%%)", (uintmax_t)(hundredths + 50) / 100);
	else if (hundredths)
		buffer_format(line, " (%.2f%%)", (double)hundredths / 100);
}

static void name_functions(struct cap_messages *messages, const hot_spot_vector *picked)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	vector_each(spot, picked) {
		if (spot->traced)
			add_name(&line, spot);
		if (line.length < FULL_LINE && !(line.length && spot == vector_last(picked)))
			continue;
		add(messages, "gave up %s", buffer_string(&line));
		line.length = 0;
	}
}

static void name_helpers(struct cap_messages *messages, const site_vector *helpers)
{
	AUTO(name_list_free) struct name_list hooks = { 0 };
	AUTO(name_list_free) struct name_list exits = { 0 };

	vector_each(site, helpers)
		site_names_add_one(site_has_hook(*site) ? &hooks : &exits, *site);
	if (name_list_count(&hooks))
		add(messages,
		    "took out probes in %s, which followed exceptions and stacks; calls that are unwound now end <unseen>",
		    name_list_end(&hooks));
	if (name_list_count(&exits))
		add(messages, "took out probes in %s, which helped to see other calls end",
		    name_list_end(&exits));
}

void cap_messages_add(struct cap_messages *messages, const hot_spot_vector *picked,
		      const struct give_up *give_up, bool has_gap)
{
	AUTO(name_list_free) struct name_list exposed = { 0 };

	name_functions(messages, picked);
	name_helpers(messages, &give_up->helpers);
	vector_each(traced, &give_up->withdrawal.exposed)
		name_list_add(&exposed, (uintptr_t)*traced, (*traced)->function.name);
	if (name_list_count(&exposed))
		add(messages, "calls of %s that return through that code may now end <tail>",
		    name_list_end(&exposed));
	if (has_gap)
		add(messages, "all probes were out while the kernel defined so many anew "
			      "(to avoid that, name fewer functions)");
}

void cap_messages_add_blindness(struct cap_messages *messages)
{
	add(messages,
	    "the kernel has not given its counts of hits for a second, so the limit is not being kept");
}

static bool stderr_has_room(void)
{
	return poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, 0) != 0;
}

void cap_messages_say(struct cap_messages *messages, bool may_wait, struct reporter *reporter)
{
	while (messages->unsaid.count && (may_wait || stderr_has_room())) {
		AUTO(free) char *text = messages->unsaid.items[0];

		vector_remove(&messages->unsaid, 0);
		report(reporter, REPORT_WARNING, "--max-overhead: %s", text);
	}
}

void cap_messages_free(struct cap_messages *messages)
{
	vector_each(text, &messages->unsaid)
		free(*text);
	vector_free(&messages->unsaid);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/event_format.h"

#include <event-parse.h>
#include <string.h>

#include "engine/uprobe/tracefs_io.h"

DEFINE_AUTO(struct tep_handle *, tep_free)

bool event_format_read(const char *system, const char *event, int *type, const char *const *fields,
		       size_t *offsets, size_t count, struct error *err)
{
	AUTO(free) char *text = tracefs_io_read("events/%s/%s/format", system, event);
	AUTO(tep_free) struct tep_handle *parser = tep_alloc();
	struct tep_event *parsed = NULL;

	if (!text || !parser)
		return fail_errno(err, "cannot read the format of the event %s:%s", system, event);
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(parser, sizeof(long));
	if (tep_parse_format(parser, &parsed, text, strlen(text), system) != 0 || !parsed)
		return fail(err, "cannot parse the format of the event %s:%s", system, event);
	*type = parsed->id;
	for (size_t i = 0; i < count; i++) {
		bool is_optional = fields[i][0] == '?';
		const struct tep_format_field *field =
			tep_find_any_field(parsed, fields[i] + is_optional);

		if (!field && !is_optional)
			return fail(err, "the event %s:%s has no field %s", system, event,
				    fields[i]);
		offsets[i] = field ? field->offset : 0;
	}
	return true;
}

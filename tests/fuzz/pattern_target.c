// SPDX-License-Identifier: GPL-2.0-or-later
/* A byte chooses the subject, and a line is a pattern. Another may follow, as for -N. */
#include "process/file_match.h"
#include "rig.h"

enum {
	MOST_LISTED = 8
};

int fuzz_pattern(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	struct rig rig = { .binary = fuzz_subject(input_byte(&input)) };
	AUTO(free) char *wanted = input_line(&input);
	AUTO(free) char *unwanted = input_line(&input);
	AUTO(patterns_free) pattern_vector exclusions = { 0 };
	struct error err;

	rig_select(&rig, wanted);
	if (patterns_add(&exclusions, unwanted, &err) &&
	    (!exclusions.items->file || file_match_binary(exclusions.items->file, rig.binary)))
		select_exclude(&rig.matches, exclusions.items);
	if (rig.matches.count > MOST_LISTED)
		rig.matches.count = MOST_LISTED;
	rig_list(&rig);
	rig_plan(&rig, 0);
	rig_free(&rig);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "listing.h"

#include "base/escape.h"

bool listing_add(struct buffer *out, const struct config *config, const match_vector *matches,
		 struct error *err)
{
	(void)config;
	(void)err;
	vector_each(match, matches) {
		escape_text(out, match->name, ESCAPE_PLAIN);
		buffer_char(out, '\t');
		buffer_hex(out, match->vaddr);
		buffer_char(out, '\t');
		buffer_hex(out, binary_file_offset(match->binary, match->vaddr));
		buffer_char(out, '\t');
		escape_text(out, match->binary->path, ESCAPE_PLAIN);
		buffer_char(out, '\n');
	}
	return true;
}

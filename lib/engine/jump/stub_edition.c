// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/stub_edition.h"

#include "arch/relocate.h"

/* It replaces only the first instruction, so a thread that is past that finishes its hit. */
static void add_skip(const struct written_hit *hit, patch_vector *skips)
{
	AUTO(buffer_free) struct buffer jump = { 0 };

	arch_add_jump(&jump);
	arch_aim((struct assembly){ &jump, 0 }, jump.length, hit->size);
	patches_add(skips, hit->offset, jump.bytes, jump.length);
}

void stub_edition_update(struct stub_edition *edition)
{
	AUTO(vector_free) VECTOR(bool) is_wanted = { 0 };
	size_t before = edition->skips.count;

	vector_each(hit, &edition->hits) {
		if (hit->size && hit->site && hit->site->is_refused && !hit->is_skipped) {
			hit->is_skipped = true;
			add_skip(hit, &edition->skips);
		}
		vector_push(&is_wanted, !hit->is_skipped);
	}
	if (edition->skips.count == before)
		return;
	if (!edition->removal)
		edition->removal = window_removal_new(edition->windows);
	window_removal_advance(edition->removal, is_wanted.items, getpagesize(),
			       &edition->originals);
}

void stub_edition_apply(const struct stub_edition *edition, char *first_stub, patch_vector *patches)
{
	vector_each(skip, &edition->skips)
		memcpy(first_stub + skip->vaddr, skip->bytes, skip->size);
	if (edition->removal)
		window_removal_filter(edition->removal, patches);
}

void stub_edition_free(struct stub_edition *edition)
{
	for (struct stub_edition *earlier; edition; edition = earlier) {
		earlier = edition->earlier;
		window_removal_free(edition->removal);
		windows_free(edition->windows);
		vector_free(&edition->hits);
		vector_free(&edition->skips);
		vector_free(&edition->originals);
		free(edition);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* A mapping of stubs has its header, the semaphores, the recorder, the descriptors and the stubs.
 */
#include "engine/jump/file_stubs.h"

#include "arch/system_call.h"
#include "binary/go.h"
#include "engine/jump/go_resumption.h"
#include "recorder/image.h"
#include "recorder/watched_calls.h"

static bool has_vaddr(const vaddr_vector *vaddrs, uint64_t vaddr)
{
	size_t at = vector_bisect(vaddrs, *it < vaddr);

	return at < vaddrs->count && vaddrs->items[at] == vaddr;
}

/* syscall() is among them. Go blocks its signals to fork, and has handlers for all. */
static void find_forks(struct file_stubs *file)
{
	static const long numbers[] = { PLAIN_FORK_NUMBERS };
	AUTO(vector_free) vaddr_vector possible = { 0 };

	system_calls_find(file->binary, numbers, COUNT_OF(numbers), &possible);
	vector_each(vaddr, &possible) {
		if (!go_is_go_code(file->binary, *vaddr))
			vector_push(&file->forks, *vaddr);
	}
}

static const long family_numbers[] = { FAMILY_NUMBERS }, watched_numbers[] = { WATCHED_NUMBERS };

struct hooked_calls {
	long numbers[COUNT_OF(watched_numbers) + COUNT_OF(family_numbers)];
	size_t count;
};

static struct hooked_calls list_hooked_calls(const struct file_stubs *file)
{
	struct hooked_calls calls = { .count = COUNT_OF(watched_numbers) };

	memcpy(mempcpy(calls.numbers, watched_numbers, sizeof(watched_numbers)), family_numbers,
	       sizeof(family_numbers));
	if (file->is_live)
		calls.count += COUNT_OF(family_numbers);
	return calls;
}

static bool needs_hook(const struct file_stubs *file, uint64_t vaddr)
{
	struct hooked_calls calls = list_hooked_calls(file);

	return !system_calls_rule_out(file->binary, calls.numbers, calls.count, vaddr);
}

static void find_system_calls(struct file_stubs *file)
{
	struct hooked_calls calls = list_hooked_calls(file);

	/* The loader is about to rewrite such code. */
	if (file->has_looked_for_calls || file->binary->has_text_relocations)
		return;
	file->has_looked_for_calls = true;
	file->hides_calls =
		!system_calls_find(file->binary, calls.numbers, calls.count, &file->system_calls);
	if (file->is_live && file->system_calls.count)
		find_forks(file);
}

/* At one address the newest site is first, as with uprobes, and a hook is next to its call. */
static int compare_hits(const void *left, const void *right)
{
	const struct wanted_hit *a = left, *b = right;

	return ORDER(a->vaddr, b->vaddr) ?: ORDER(b->hook == HOOK_AFTER_FORK, a->hook == HOOK_AFTER_FORK)
		       ?: ORDER(b->site ? b->site->index + 1 : 0, a->site ? a->site->index + 1 : 0);
}

/* The link register counts too, where it tells which call has returned. */
static bool reads_below_stack(const struct site *site)
{
	vector_each(fetch, &site->fetches) {
		if (fetch->reg == arch.stack_register && fetch->loads && fetch->offsets[0] < 0)
			return true;
	}
	vector_each(action, &site->actions) {
		if (action->kind == ACTION_RETURN_SITE &&
		    site->fetches.items[action->caller_fetch].reg == arch.link_register)
			return true;
	}
	return false;
}

static void begin_edition(struct file_stubs *file)
{
	struct stub_edition *earlier = file->edition;

	if (earlier && !earlier->is_written) {
		earlier = TAKE(earlier->earlier);
		stub_edition_free(file->edition);
	}
	file->edition = NEW(struct stub_edition);
	*file->edition = (struct stub_edition){ file->windows, .earlier = earlier };
	vector_each(hit, &file->hits)
		vector_push(&file->edition->hits, { .site = hit->site });
}

void file_stubs_choose(struct file_stubs *file)
{
	find_system_calls(file);
	file->hits.count = file->requests.count = file->armed = 0;
	vector_each(vaddr, &file->system_calls)
		vector_push(&file->hits, { *vaddr, NULL, HOOK_BEFORE_CALL });
	vector_each(vaddr, &file->forks)
		vector_push(&file->hits, { *vaddr + arch_system_call.size, NULL, HOOK_AFTER_FORK });
	vector_each(site, &file->sites) {
		if (!(*site)->is_refused)
			vector_push(&file->hits, { (*site)->vaddr, *site, HOOK_NONE });
	}
	vector_sort(&file->hits, compare_hits);
	vector_each(hit, &file->hits)
		vector_push(&file->requests,
			    { hit->vaddr,
			      .reads_below_stack = hit->site && reads_below_stack(hit->site) });
	file->windows = windows_choose(file->binary, file->requests.items, file->requests.count);
	begin_edition(file);
	for (size_t i = 0; i < file->hits.count; i++) {
		struct wanted_hit *hit = &file->hits.items[i];
		bool is_refused = file->requests.items[i].refusal;

		file->armed += hit->site && !is_refused;
		if (hit->hook == HOOK_BEFORE_CALL && is_refused && !file->hides_calls)
			file->hides_calls = needs_hook(file, hit->vaddr);
		/* Nothing can lie inside the system call's instruction. */
		if (hit->hook == HOOK_AFTER_FORK && !is_refused)
			hit[-1].hook = HOOK_BEFORE_FORK;
	}
}

bool file_stubs_hooks_call(const struct file_stubs *file, uint64_t vaddr)
{
	return has_vaddr(&file->system_calls, vaddr);
}

void file_stubs_drop_refused(struct file_stubs *file)
{
	for (struct stub_edition *edition = file->edition; edition; edition = edition->earlier)
		stub_edition_update(edition);
}

bool file_stubs_has_patches(const struct file_stubs *file)
{
	for (size_t i = 0; i < file->hits.count; i++) {
		const struct site *site = file->hits.items[i].site;

		if (!file->requests.items[i].refusal && !(site && site->is_refused))
			return true;
	}
	return false;
}

void file_stubs_list_semaphores(const struct file_stubs *file, vaddr_vector *out)
{
	vector_each(site, &file->sites) {
		if ((*site)->semaphore_vaddr && !(*site)->is_refused)
			vector_push(out, (*site)->semaphore_vaddr);
	}
}

static void align(struct buffer *stubs)
{
	buffer_repeat(stubs, 0, -stubs->length % CACHE_LINE);
}

/* Returns where the recorder is. */
static size_t add_head(const struct file_stubs *file, struct stubs_order order,
		       struct installation *out)
{
	AUTO(vector_free) vaddr_vector semaphores = { 0 };
	struct buffer *stubs = &out->stubs;

	file_stubs_list_semaphores(file, &semaphores);

	struct stubs_header header = { .space_address = order.space_address,
				       .bias = out->bias,
				       .semaphores_offset = sizeof(header),
				       .semaphore_count = semaphores.count };

	buffer_add(stubs, &header, sizeof(header));
	buffer_add(stubs, semaphores.items, semaphores.count * sizeof(*semaphores.items));
	align(stubs);

	size_t recorder = stubs->length;

	buffer_add(stubs, recorder_image, recorder_image_end - recorder_image);
	memcpy(stubs->bytes + recorder, &order.space_address, sizeof(order.space_address));
	align(stubs);
	return recorder;
}

struct hit_writer {
	const struct hit_code *codes;
	struct stub_edition *edition;
	size_t first_stub;
	const struct wanted_hit *wanted;
	struct stub_marks *marks; /* or NULL */
};

/* A hit's place among the windows' stubs is the same in every process. */
static void add_hit(void *context, size_t request, struct buffer *stubs)
{
	const struct hit_writer *writer = context;
	struct written_hit *hit = &writer->edition->hits.items[request];
	size_t start = stubs->length;

	arch_add_hit(writer->codes[request], stubs);
	hit->offset = start - writer->first_stub;
	hit->size = stubs->length - start;
	if (writer->marks)
		vector_push(&writer->marks->in_stubs,
			    { writer->wanted[request].vaddr, hit->offset, MARK_HIT,
			      writer->codes[request].red_zone });
}

static bool add_windows(const struct file_stubs *file, const struct hit_code *codes,
			struct stubs_order order, struct installation *out)
{
	struct stub_edition *edition = file->edition;
	struct stub_marks marks = { 0 };
	struct hit_writer writer = { codes, edition, out->stubs.length, file->hits.items,
				     order.map && !edition->marks ? &marks : NULL };
	struct stub_layout layout = { out->bias,
				      out->stubs_address,
				      add_hit,
				      &writer,
				      out->is_live ? &out->displaced : NULL,
				      writer.marks };
	bool is_in_reach = windows_write(file->windows, layout, &out->stubs, &out->patches);

	if (writer.marks)
		edition->marks = stub_marks_keep(&marks, &file->binary->arena);
	if (!is_in_reach)
		return false;
	if (order.map)
		*order.map = (struct stub_map){ { out->stubs_address,
						  out->stubs_address + out->stubs.length },
						out->bias,
						out->recorder_address,
						out->stubs_address + writer.first_stub,
						edition->marks };
	edition->is_written = true;
	stub_edition_update(edition);
	stub_edition_apply(edition, out->stubs.bytes + writer.first_stub, &out->patches);
	if (order.copy)
		*order.copy = (struct stub_copy){ edition, out->stubs_address + writer.first_stub,
						  edition->skips.count, edition->originals.count };
	return true;
}

bool file_stubs_write(const struct file_stubs *file, struct stubs_order order,
		      struct installation *out, struct error *err)
{
	AUTO(free) struct hit_code *codes = memory_zeroed(file->hits.count * sizeof(*codes));
	size_t recorder = add_head(file, order, out);

	for (size_t i = 0; i < file->hits.count; i++) {
		const struct wanted_hit *hit = &file->hits.items[i];

		if (file->requests.items[i].refusal)
			continue;
		codes[i] = hit->site ? descriptor_add_site(&order.formats->items[hit->site->index],
							   out->bias, order.load,
							   !i || hit[-1].vaddr != hit->vaddr,
							   &out->stubs)
				     : descriptor_add_hook(hit->hook,
							   go_is_go_code(file->binary, hit->vaddr),
							   &out->stubs);
		codes[i].recorder = recorder;
	}
	align(&out->stubs);

	size_t size = out->stubs.length + windows_stub_size(file->windows, hit_facts.size);

	size += go_resumption_size(out, size - out->stubs.length);
	if (!install_find_room(order.tid, file->binary, out->bias, size, &out->stubs_address, err))
		return false;
	out->recorder_address = out->stubs_address + recorder;
	if (!add_windows(file, codes, order, out))
		return fail(err,
			    "there is no room for stubs within reach of all that its code uses");
	return go_resumption_add(out, err);
}

void file_stubs_free(struct file_stubs *file)
{
	stub_edition_free(file->edition);
	vector_free(&file->sites);
	vector_free(&file->system_calls);
	vector_free(&file->forks);
	vector_free(&file->hits);
	vector_free(&file->requests);
}

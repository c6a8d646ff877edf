// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/address_space.h"

#include "process/file_match.h"
#include "process/perf_map.h"
#include "unwind/symbolize.h"

struct process_space {
	loaded_vector files; /* in order of address */
	struct perf_map *generated;
	/* Of the stack that is being unwound. */
	uint64_t sample_ns;
	const loaded_vector *layout; /* its own, or else `files` */
};

static void space_free(struct process_space *space)
{
	if (!space)
		return;
	vector_free(&space->files);
	perf_map_free(space->generated);
	free(space);
}

static loaded_vector *renew(struct address_spaces *address_spaces, struct mapped_files *files,
			    pid_t pid, uint64_t exec_ns)
{
	struct process_space *space = NEW(struct process_space);

	space->generated =
		perf_map_new(pid, exec_ns, &address_spaces->generated_frames, files->reporter);
	space_free(map_get(&address_spaces->by_process, pid));
	map_put(&address_spaces->by_process, pid, space);
	return &space->files;
}

void address_spaces_add(struct address_spaces *address_spaces, struct mapped_files *files,
			pid_t pid)
{
	mapped_files_list(files, pid, renew(address_spaces, files, pid, 0));
}

void address_spaces_prepare(struct address_spaces *address_spaces, struct mapped_files *files,
			    pid_t pid)
{
	loaded_vector *space = renew(address_spaces, files, pid, 0);

	mapped_files_list(files, pid, space);
	vector_each(loaded, space) {
		struct binary *binary = loaded->binary;

		if ((loaded->is_executable || file_match_binary("libc", binary)) &&
		    binary_is_code(binary, binary->entry_vaddr))
			symbolize(binary, binary_file_offset(binary, binary->entry_vaddr));
	}
}

static void add_mapping(loaded_vector *space, struct mapped_files *files,
			const struct record *record)
{
	const struct mapping *mapping = record->mapping;
	size_t at = vector_bisect(space, it->addresses.end <= mapping->start);
	struct loaded loaded;

	/* Changing the protection of some pages maps them anew; the rest of the file stays. */
	if (at < space->count && space->items[at].binary->inode == mapping->inode &&
	    space->items[at].addresses.start <= mapping->start &&
	    space->items[at].addresses.end > mapping->end)
		return;
	while (at < space->count && space->items[at].addresses.start < mapping->end)
		vector_remove(space, at);
	if (mapped_files_open_mapping(files, record->pid, mapping, &loaded))
		vector_insert(space, at, loaded);
}

void address_spaces_note(struct address_spaces *address_spaces, struct mapped_files *files,
			 const struct record *record)
{
	struct process_space *space = map_get(&address_spaces->by_process, record->pid);

	if (record->kind == RECORD_EXEC && address_spaces->is_used) {
		renew(address_spaces, files, record->pid, record->time_ns);
	} else if (!space) {
		return;
	} else if (record->kind == RECORD_MAP) {
		add_mapping(&space->files, files, record);
	} else if (record->kind == RECORD_END && record->tid == record->pid) {
		space_free(map_take(&address_spaces->by_process, record->pid));
	} else if (record->kind == RECORD_BIRTH && record->birth.pid != record->pid) {
		loaded_vector *copy = renew(address_spaces, files, record->birth.pid, 0);

		vector_each(loaded, &space->files)
			vector_push(copy, *loaded);
	}
}

static struct binary *locate(void *context, uint64_t address, uint64_t *bias)
{
	return layout_locate(((const struct process_space *)context)->layout, address, bias);
}

static bool identify(void *context, uint64_t address, struct generated_code *out)
{
	const struct process_space *space = context;

	return perf_map_identify(space->generated, address, space->sample_ns, out);
}

static struct unwinder *aim(struct address_spaces *address_spaces, struct process_space *space,
			    uint64_t time_ns, const loaded_vector *layout)
{
	space->sample_ns = time_ns;
	space->layout = layout ?: &space->files;
	address_spaces->unwinder.locate = locate;
	address_spaces->unwinder.identify = identify;
	address_spaces->unwinder.context = space;
	return &address_spaces->unwinder;
}

const struct backtrace *address_spaces_unwind_sample(struct address_spaces *address_spaces,
						     pid_t pid, uint64_t time_ns,
						     const struct unwind_sample *sample)
{
	struct process_space *space = map_get(&address_spaces->by_process, pid);

	address_spaces->last = unwind(aim(address_spaces, space, time_ns, NULL), sample);
	return &address_spaces->last;
}

static struct process_space *space_of(struct address_spaces *address_spaces,
				      struct mapped_files *files, const struct record *record)
{
	struct process_space *space = map_get(&address_spaces->by_process, record->pid);

	if (space)
		return space;
	if (record->sample->layout)
		renew(address_spaces, files, record->pid, 0);
	else
		address_spaces_add(address_spaces, files, record->pid);
	return map_get(&address_spaces->by_process, record->pid);
}

static struct backtrace unwind_copy(struct unwinder *unwinder, const struct sample *sample,
				    bool is_entry)
{
	struct unwind_sample copy = {
		.pc = sample->registers[stack_facts.register_count - 1],
		.known = REGISTER_BIT(stack_facts.register_count) - 1,
		.stack = sample->stack,
		.stack_size = sample->stack_size,
		.is_entry = is_entry,
		.leave_stubs = sample->leave_stubs,
		.context = sample,
	};

	memcpy(copy.registers, sample->registers, sizeof(copy.registers));

	struct backtrace stack = unwind(unwinder, &copy);

	if (sample->learn)
		sample->learn(sample, &unwinder->steps);
	return stack;
}

const struct backtrace *address_spaces_unwind(struct address_spaces *address_spaces,
					      struct mapped_files *files,
					      const struct record *record)
{
	const struct sample *sample = record->sample;
	struct unwinder *unwinder = aim(address_spaces, space_of(address_spaces, files, record),
					record->time_ns, sample->layout);

	address_spaces->last = unwind_copy(unwinder, sample, record_is_entry(record));
	if (sample->is_confined && unwinder->shortage == SHORT_OF_STACK &&
	    !address_spaces->has_warned_of_seccomp) {
		address_spaces->has_warned_of_seccomp = true;
		report(files->reporter, REPORT_WARNING,
		       "stacks of process %d are cut at the end of a page, because under its seccomp "
		       "filter the stubs make no system calls (try --engine=uprobe)",
		       record->pid);
	}
	return &address_spaces->last;
}

void address_spaces_free(struct address_spaces *address_spaces)
{
	map_each(slot, &address_spaces->by_process)
		space_free(slot->value);
	map_free(&address_spaces->by_process);
	frame_table_free(&address_spaces->generated_frames);
	unwinder_free(&address_spaces->unwinder);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/frame_table.h"

static void add_to_key(struct buffer *key, const char *text)
{
	buffer_char(key, text ? '+' : '-');
	if (text)
		buffer_add(key, text, strlen(text) + 1);
}

static struct interned *look_up(struct frame_table *table, char sort,
				const struct stack_frame *place)
{
	const uint64_t numbers[] = { place->file_offset, place->line, place->is_inlined };
	struct buffer *key = &table->key;

	key->length = 0;
	buffer_char(key, sort);
	buffer_add(key, numbers, sizeof(numbers));
	add_to_key(key, place->function);
	add_to_key(key, place->object);
	add_to_key(key, place->build_id);
	add_to_key(key, place->file);
	return intern(&table->table, key->bytes, key->length);
}

static const char *keep(struct frame_table *table, const char *text)
{
	return text ? arena_copy(&table->table.arena, text, strlen(text)) : NULL;
}

static struct backtrace find_names(struct frame_table *table, const struct stack_frame *place)
{
	if (!table->symbolizer || !place->build_id)
		return (struct backtrace){ 0 };

	struct backtrace found = table->symbolizer->find(table->symbolizer, place);

	return found.count && found.frames[found.count - 1]->function ? found
								      : (struct backtrace){ 0 };
}

/* Its value is the build ID. */
static struct interned *look_up_file(struct frame_table *table, const char *object)
{
	return look_up(table, 'b', &(struct stack_frame){ .object = object });
}

const struct function *frame_table_function(struct frame_table *table, struct stack_frame saved)
{
	struct interned *entry = look_up(table, 'f', &saved);

	if (entry->value)
		return entry->value;

	struct function *function = arena_alloc(&table->table.arena, sizeof(*function));
	struct backtrace found = { 0 };

	saved.build_id = saved.build_id ?: look_up_file(table, saved.object)->value;
	if (name_is_missing(saved.function))
		found = find_names(table, &saved);
	function->name =
		keep(table, (found.count ? found.frames[found.count - 1] : &saved)->function);
	function->object = keep(table, saved.object);
	function->file_offset = saved.file_offset;
	function->build_id = keep(table, saved.build_id);
	return entry->value = function;
}

/* The names are those of `names`; the place stays as it was saved. */
static const struct stack_frame *keep_frame(struct frame_table *table,
					    const struct stack_frame *saved,
					    const struct stack_frame *names)
{
	struct stack_frame *frame = arena_alloc(&table->table.arena, sizeof(*frame));

	*frame = (struct stack_frame){
		.function = keep(table, names->function),
		.object = keep(table, saved->object),
		.build_id = keep(table, saved->build_id),
		.file_offset = saved->file_offset,
		.file = keep(table, names->file),
		.line = names->line,
		.is_inlined = names->is_inlined,
	};
	return frame;
}

struct backtrace frame_table_frames(struct frame_table *table, struct stack_frame saved)
{
	struct interned *entry = look_up(table, 's', &saved);

	if (entry->value)
		return *(struct backtrace *)entry->value;

	struct backtrace found = name_is_missing(saved.function) ? find_names(table, &saved)
								 : (struct backtrace){ 0 };
	struct backtrace *kept = arena_alloc(&table->table.arena, sizeof(*kept));
	size_t count = found.count ?: 1;
	const struct stack_frame **frames =
		arena_alloc(&table->table.arena, count * sizeof(*frames));

	for (size_t i = 0; i < count; i++)
		frames[i] = keep_frame(table, &saved, found.count ? found.frames[i] : &saved);
	*kept = (struct backtrace){ .frames = frames, .count = count };
	entry->value = kept;
	look_up_file(table, saved.object)->value = (void *)frames[0]->build_id;
	return *kept;
}

void frame_table_free(struct frame_table *table)
{
	intern_free(&table->table);
	buffer_free(&table->key);
}

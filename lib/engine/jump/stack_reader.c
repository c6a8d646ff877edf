// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/stack_reader.h"

enum {
	MAX_PENDING = 8
};

struct pending_stack {
	uint64_t stack_pointer;
	uint32_t layout;
	enum stack_part_kind kind; /* of its last part */
	size_t registers_size;
	struct buffer bytes; /* the return addresses; or the registers, and then the copy */
};

struct pending_stacks {
	size_t count;
	struct pending_stack items[MAX_PENDING]; /* oldest first; the rest only keep their room */
};

static bool is_same_file(const struct loaded *a, const struct loaded *b)
{
	return a->addresses.start == b->addresses.start && a->addresses.end == b->addresses.end &&
	       a->binary == b->binary && a->bias == b->bias;
}

static bool is_same_layout(const struct code_layout *a, const struct code_layout *b)
{
	if (a->files.count != b->files.count || a->stubs.count != b->stubs.count)
		return false;
	for (size_t i = 0; i < a->files.count; i++) {
		if (!is_same_file(&a->files.items[i], &b->files.items[i]))
			return false;
	}
	return !a->stubs.count || memcmp(a->stubs.items, b->stubs.items,
					 a->stubs.count * sizeof(struct stub_map)) == 0;
}

uint32_t stack_reader_add_layout(struct stack_reader *reader, const struct code_layout *layout)
{
	struct code_layout copy = { 0 };

	for (size_t number = reader->layouts.count; number; number--) {
		if (is_same_layout(&reader->layouts.items[number - 1], layout))
			return number;
	}
	vector_each(file, &layout->files)
		vector_push(&copy.files, *file);
	vector_each(map, &layout->stubs)
		vector_push(&copy.stubs, *map);
	vector_push(&reader->layouts, copy);
	return reader->layouts.count;
}

static struct pending_stack *find(struct pending_stacks *pending, uint64_t stack_pointer)
{
	for (size_t i = pending ? pending->count : 0; i--;) {
		if (pending->items[i].stack_pointer == stack_pointer)
			return &pending->items[i];
	}
	return NULL;
}

static void drop(struct pending_stacks *pending, struct pending_stack *stack)
{
	struct pending_stack *last = &pending->items[--pending->count];
	struct buffer room = stack->bytes;

	if (stack != last)
		memmove(stack, stack + 1, (last - stack) * sizeof(*stack));
	last->bytes = room;
}

/* One that is left over had its hit lost, or was left by a longjmp. */
static struct pending_stack *begin(struct pending_stacks *pending, const struct stack_part *part)
{
	struct pending_stack *stack = find(pending, part->stack_pointer);

	if (stack || pending->count == MAX_PENDING)
		drop(pending, stack ?: pending->items);
	stack = &pending->items[pending->count++];
	stack->stack_pointer = part->stack_pointer;
	stack->layout = part->layout;
	stack->registers_size = part->kind == PART_REGISTERS ? part->size : 0;
	stack->bytes.length = 0;
	return stack;
}

static bool is_next(const struct pending_stack *stack, const struct stack_part *part)
{
	size_t offset = (size_t)part->index * STACK_PART_SIZE;

	return stack && stack->registers_size && offset + part->size <= STACK_COPY_SIZE &&
	       stack->bytes.length == stack->registers_size + offset;
}

bool stack_reader_add_part(struct pending_stacks **pending, const uint64_t *words, size_t count)
{
	const struct stack_part *part = (const struct stack_part *)words;

	if (count * WORD < sizeof(*part) || part->size > count * WORD - sizeof(*part) ||
	    part->kind > PART_CONFINED_BYTES ||
	    (part->kind == PART_REGISTERS && part->size != stack_facts.register_count * WORD))
		return false;
	if (part->kind == PART_VOID)
		return true;
	if (!*pending)
		*pending = NEW(struct pending_stacks);

	bool has_bytes = part->kind == PART_BYTES || part->kind == PART_CONFINED_BYTES;
	struct pending_stack *stack =
		has_bytes ? find(*pending, part->stack_pointer) : begin(*pending, part);

	if (has_bytes && !is_next(stack, part))
		return true;
	stack->kind = part->kind;
	buffer_add(&stack->bytes, part->words, part->size);
	return true;
}

static const struct stack_reader *reader_of(const struct sample *sample)
{
	return (const void *)((const char *)sample - offsetof(struct stack_reader, sample));
}

static void learn(const struct sample *sample, const unwind_step_vector *steps)
{
	walk_table_learn(reader_of(sample)->table, reader_of(sample)->origin, steps);
}

static enum stub_exit leave_stubs(const void *sample, struct interrupted_thread *thread)
{
	const struct stack_reader *reader = reader_of(sample);

	vector_each(map, &reader->layouts.items[reader->origin.layout - 1].stubs) {
		enum stub_exit result = stub_map_leave(map, thread);

		if (result != STUB_NOT_IN)
			return result;
	}
	return STUB_NOT_IN;
}

static uint64_t pc_of(const struct record *hit)
{
	return hit->hit.bias + hit->hit.site->vaddr;
}

static const struct backtrace *name_site_alone(struct stack_reader *reader,
					       const struct record *hit)
{
	struct loaded file = { hit->hit.site->binary, hit->hit.bias,
			       .addresses = { pc_of(hit), pc_of(hit) + 1 } };
	struct walked_stack walked = { pc_of(hit), .is_entry = record_is_entry(hit),
				       .returns.is_cut = true };

	/* No layout tells it from another file's site at that address. */
	walked.layout = UINT32_MAX - hit->hit.site->index;
	return walked_stacks_name(&reader->walked, &walked, &(loaded_vector){ &file, .count = 1 });
}

static const struct backtrace *name_walked(struct stack_reader *reader,
					   const struct pending_stack *stack,
					   const struct record *hit)
{
	struct walked_stack walked = {
		.pc = pc_of(hit),
		.layout = stack->layout,
		.is_entry = record_is_entry(hit),
		.returns = { (const uint64_t *)stack->bytes.bytes, stack->bytes.length / WORD,
			     stack->kind == PART_CUT_RETURNS },
	};

	return walked_stacks_name(&reader->walked, &walked,
				  &reader->layouts.items[stack->layout - 1].files);
}

/* The copy is taken from the thread, of which there may be thousands. */
static const struct sample *take_copy(struct stack_reader *reader, struct pending_stack *stack,
				      uint64_t site_name, const struct record *hit)
{
	buffer_free(&reader->bytes);
	reader->bytes = stack->bytes;
	stack->bytes = (struct buffer){ 0 };
	reader->origin = (struct walk_origin){ stack->layout, site_name, stack->stack_pointer };
	reader->sample = (struct sample){
		.stack = (const uint8_t *)reader->bytes.bytes + stack->registers_size,
		.stack_size = reader->bytes.length - stack->registers_size,
		.layout = &reader->layouts.items[stack->layout - 1].files,
		.is_confined = stack->kind == PART_CONFINED_BYTES,
		.leave_stubs = leave_stubs,
		.learn = learn,
	};
	memcpy(reader->sample.registers, reader->bytes.bytes, stack->registers_size);
	reader->sample.registers[stack_facts.register_count - 1] = pc_of(hit);
	return &reader->sample;
}

void stack_reader_complete(struct stack_reader *reader, struct pending_stacks *pending,
			   uint64_t site_name, struct record *hit)
{
	struct pending_stack *stack =
		find(pending, record_word(hit, hit->hit.site->actions.items->stack_fetch));

	if (!stack || !stack->layout || stack->layout > reader->layouts.count)
		hit->stack = name_site_alone(reader, hit);
	else if (stack->registers_size)
		hit->sample = take_copy(reader, stack, site_name, hit);
	else
		hit->stack = name_walked(reader, stack, hit);
	if (stack)
		drop(pending, stack);
}

void stack_reader_free_pending(struct pending_stacks *pending)
{
	for (size_t i = 0; pending && i < MAX_PENDING; i++)
		buffer_free(&pending->items[i].bytes);
	free(pending);
}

void stack_reader_free(struct stack_reader *reader)
{
	vector_each(layout, &reader->layouts) {
		vector_free(&layout->files);
		vector_free(&layout->stubs);
	}
	vector_free(&reader->layouts);
	walked_stacks_free(&reader->walked);
	buffer_free(&reader->bytes);
}

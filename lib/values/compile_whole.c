// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compiles the value of a whole expression, which may have preconditions or lie in a virtual base.
 *
 * No engine adds a word that it has loaded to an address. So a value in a virtual base is fetched
 * at each offset that the file's vtables have for that base, and the object's own offset picks one.
 */
#include "values/computed.h"
#include "values/library_types.h"

enum {
	MAX_PLACES = 64
};

struct whole_job {
	struct compiler *compiler;
	struct decoder (*step)(struct value_walk *walk, const struct lvalue *value);
};

static size_t count_places(const struct base_offset *offset)
{
	size_t outer = offset ? count_places(offset->word.base_offset) : 1;

	return offset && outer <= MAX_PLACES ? outer * offset->likely.count : outer;
}

static struct decoder compile_in_place(const struct whole_job *job, const struct lvalue *value)
{
	const struct base_offset *offset = value->base_offset;
	struct choice choices[MAX_BASE_OFFSETS + 1];

	if (!offset)
		return job->step(&(struct value_walk){ job->compiler, .scalars_left = MAX_SCALARS },
				 value);

	struct decoder selector = compile_number(job->compiler, &offset->word);

	for (size_t i = 0; i < offset->likely.count; i++) {
		uint64_t amount = offset->likely.items[i];
		struct lvalue moved = *value;
		struct path *path = &moved.location.pieces[0].path;
		int64_t *place =
			path->loads > offset->loads ? &path->offsets[offset->loads] : &path->addend;

		*place = (int64_t)((uint64_t)*place + amount);
		moved.base_offset = offset->word.base_offset;
		choices[i] = (struct choice){ amount, amount, compile_in_place(job, &moved) };
		if (!i && choices->decoder.kind == DECODER_MISSING)
			return choices->decoder;
	}
	choices[offset->likely.count] =
		(struct choice){ 0, ANY_TAG,
				 decoder_missing("the place of its virtual base is not known") };
	return compile_choice(job->compiler, selector, choices, offset->likely.count + 1);
}

static struct decoder compile_whole(const struct whole_job *job, const struct lvalue *value)
{
	const struct precondition *precondition = value->precondition;
	struct lvalue bare = *value;

	if (value->computed)
		return value->computed->compile(job->compiler, value->computed);
	if (count_places(value->base_offset) > MAX_PLACES)
		return decoder_missing("behind too many virtual bases");
	bare.precondition = NULL;

	struct decoder decoder = compile_in_place(job, &bare);

	if (!precondition || decoder.kind == DECODER_MISSING)
		return decoder;

	const struct choice choices[] = { { precondition->least, ANY_TAG, decoder },
					  { 0, ANY_TAG, decoder_missing(precondition->reason) } };

	return compile_selected(job->compiler, &precondition->number, choices, COUNT_OF(choices));
}

struct decoder compile_value(struct compiler *compiler, const struct lvalue *value)
{
	return compile_whole(&(struct whole_job){ compiler, compile_nested }, value);
}

static struct decoder compile_as_number(struct value_walk *walk, const struct lvalue *value)
{
	struct decoder decoder = compile_scalar(walk, value);

	decoder.is_number = true;
	return decoder;
}

struct decoder compile_number(struct compiler *compiler, const struct lvalue *value)
{
	return compile_whole(&(struct whole_job){ compiler, compile_as_number }, value);
}

static struct decoder compile_as_length(struct value_walk *walk, const struct lvalue *value)
{
	struct decoder decoder;

	return library_types_length(walk, value, &decoder) ? decoder : decoder_missing(NULL);
}

struct decoder compile_length(struct compiler *compiler, const struct lvalue *value)
{
	return compile_whole(&(struct whole_job){ compiler, compile_as_length }, value);
}

struct decoder compile_selected(struct compiler *compiler, const struct lvalue *number,
				const struct choice *choices, size_t count)
{
	struct decoder decoder =
		compile_choice(compiler, compile_number(compiler, number), choices, count);

	decoder.type = number->type;
	decoder.bit_size = number->bit_size;
	return decoder;
}

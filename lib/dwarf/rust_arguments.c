// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arguments take registers in order, so the parameters that DWARF locates pin down others. This
 * searches all the ways to pass them: by Rust's convention or C's, each split or whole, and in a
 * local function with any word dropped, or any pointer replaced by what it points to (argument
 * promotion). A word gets the place that it has in every way that fits DWARF, if the code reads it
 * there: for one that it does not read, the callers pass nothing.
 */
#include "dwarf/rust_arguments.h"

#include <sys/param.h>

#include "dwarf/dead_arguments.h"
#include "dwarf/rust_layout.h"

enum {
	MAX_PARAMETERS = 32,
	MAX_WORDS = 4,	    /* of one parameter, or that take the place of one pointer */
	MAX_SLOTS = 16,	    /* of the stack; with this many taken, the next place is not known */
	OLDEST_VERSION = 63 /* of rustc 1; before it, aggregates of two words took registers */
};

/* How many places have been taken. */
struct taken {
	uint8_t integers, floats, slots;
};

struct argument_word {
	uint64_t offset, size; /* with a size of WHOLE_VALUE, it is the argument's address */
	bool is_float;
};

/* One way to pass a parameter. */
struct argument_form {
	struct argument_word words[MAX_WORDS];
	size_t count;
	bool needs_registers; /* for all its words, or else compilers differ */
	bool is_copied;	      /* to the stack */
	bool is_unknown;
};

enum outcome {
	NOT_TRIED,
	FITS,
	DOES_NOT_FIT,
};

struct searched_parameter {
	const struct variable *variable;
	struct argument_form forms[2];
	size_t form_count;
	bool has_fit;
	struct location agreed; /* by all the ways that fit so far */
	uint8_t outcomes[COUNT_OF(arch.argument_registers) + 1][FLOAT_ARGUMENT_COUNT + 1]
			[MAX_SLOTS + 1]; /* of this and the rest, by what is taken before it */
};

struct argument_search {
	struct searched_parameter *parameters, *end;
	bool may_be_changed;
};

static const struct argument_word by_address = { .size = WHOLE_VALUE };

static void add_words(struct argument_form *form, struct rust_scalar scalar)
{
	form->needs_registers |= scalar.size > WORD;
	for (uint64_t at = 0; at < scalar.size && form->count < MAX_WORDS; at += WORD)
		form->words[form->count++] =
			(struct argument_word){ scalar.offset + at, MIN(scalar.size - at, WORD),
						scalar.is_float };
}

static size_t rust_forms(const struct type *type, struct argument_form *out)
{
	struct rust_layout layout = rust_layout_of(type);
	struct argument_form *whole = out + (layout.count > 0);

	out->is_unknown = !layout.is_known;
	if (out->is_unknown || !type->size)
		return 1;
	for (size_t i = 0; i < layout.count; i++)
		add_words(out, layout.scalars[i]);
	if (layout.count && (!type_is_aggregate(type) || layout.is_surely_split))
		return 1;
	whole->words[whole->count++] =
		type->size > WORD ? by_address : (struct argument_word){ .size = type->size };
	return whole - out + 1;
}

static size_t c_forms(const struct type *type, struct argument_form *out)
{
	AUTO(scope_free) struct scope trial = { 0 };

	if (!type->size)
		return 1;
	vector_push(&trial.variables, { .type = type });
	out->is_unknown = !rust_layout_of(type).is_known || !scope_place(&trial, CONVENTION_C);

	const struct location *alone = &trial.variables.items->location;

	out->needs_registers = alone->count > 1;
	for (size_t i = 0; i < MIN(alone->count, MAX_WORDS); i++) {
		const struct piece *piece = &alone->pieces[i];

		if (piece_is_on_stack(piece))
			out->is_copied = true;
		else
			out->words[out->count++] =
				(struct argument_word){ piece->offset, piece->size,
							piece_is_float(piece) };
	}
	return 1;
}

static struct piece take(struct taken *taken, struct argument_word word)
{
	struct piece piece = piece_missing(OPTIMISED_OUT);

	if (word.is_float && taken->floats < FLOAT_ARGUMENT_COUNT)
		piece = piece_of(PIECE_VALUE, FLOAT_LOW + taken->floats++, 0);
	else if (!word.is_float && taken->integers < arch.argument_count)
		piece = convention_word(CONVENTION_C, taken->integers++);
	else if (taken->slots < MAX_SLOTS)
		piece = convention_word(CONVENTION_C, arch.argument_count + taken->slots++);
	if (word.size == WHOLE_VALUE && piece.kind == PIECE_MEMORY)
		path_load(&piece.path);
	if (word.size == WHOLE_VALUE && piece.kind == PIECE_VALUE)
		piece.kind = PIECE_MEMORY;
	return piece;
}

/* Only what DWARF has in argument registers is held against a way. */
static bool fits_dwarf(const struct variable *parameter, const struct location *way)
{
	for (size_t i = 0; i < parameter->location.count; i++) {
		const struct piece *said = &parameter->location.pieces[i];

		if (piece_is_in_argument_register(said) && !said->path.loads &&
		    !said->path.addend && said->offset < parameter->type->size &&
		    !location_shared_size(way, said))
			return false;
	}
	return true;
}

static void note_fit(struct searched_parameter *parameter, const struct location *way)
{
	if (!parameter->has_fit)
		parameter->agreed = *way;
	parameter->has_fit = true;
	location_intersect(&parameter->agreed, way);
}

static bool search_from(const struct argument_search *search, struct searched_parameter *parameter,
			struct taken taken);

/* A parameter of which the words before `next` have been placed. */
struct partial_way {
	struct searched_parameter *parameter;
	const struct argument_form *form;
	size_t next;
	struct taken taken;
	struct location location;
	bool is_promoted; /* its bytes are in registers, in some way */
};

static bool search_words(const struct argument_search *search, struct partial_way way);

/* Tries it with up to `most` more words of any kind first. */
static bool search_after_any(const struct argument_search *search, struct partial_way way,
			     unsigned most)
{
	bool fits = false;

	for (unsigned integers = 0; integers <= most; integers++) {
		struct partial_way more = way;

		for (unsigned floats = 0; integers + floats <= most; floats++) {
			fits |= search_words(search, more);
			take(&more.taken, (struct argument_word){ .is_float = true });
		}
		take(&way.taken, (struct argument_word){ .is_float = false });
	}
	return fits;
}

/* Whether DWARF has it in memory, so that it has not been promoted. */
static bool is_by_address(const struct variable *parameter)
{
	return parameter->location.count && parameter->location.pieces[0].kind == PIECE_MEMORY &&
	       piece_is_in_argument_register(parameter->location.pieces);
}

static bool may_be_pointer(const struct type *type, struct argument_word word)
{
	return !word.is_float && word.size >= WORD &&
	       (type_is_aggregate(type) || type->kind == TYPE_POINTER);
}

static bool search_words(const struct argument_search *search, struct partial_way way)
{
	const struct variable *variable = way.parameter->variable;

	if (way.next == way.form->count) {
		if (!(way.is_promoted || fits_dwarf(variable, &way.location)) ||
		    !search_from(search, way.parameter + 1, way.taken))
			return false;
		note_fit(way.parameter, &way.location);
		return true;
	}

	struct argument_word word = way.form->words[way.next++];
	struct partial_way without = way;

	location_add(&way.location, take(&way.taken, word), word.offset, word.size);
	without.is_promoted = word.size == WHOLE_VALUE && !is_by_address(variable);

	bool fits = search_words(search, way);

	if (search->may_be_changed)
		fits |= search_after_any(search, without,
					 may_be_pointer(variable->type, word) ? MAX_WORDS : 0);
	return fits;
}

/* On arm64 a wide integer also skips an odd register. */
static bool has_registers(const struct argument_form *form, struct taken taken)
{
	bool is_odd = taken.integers % 2 && arch.link_register != NO_REGISTER;

	for (size_t i = 0; i < form->count; i++)
		take(&taken, form->words[i]);
	return !taken.slots && !is_odd;
}

static bool search_form(const struct argument_search *search, struct searched_parameter *parameter,
			const struct argument_form *form, struct taken taken)
{
	struct partial_way way = { parameter, form, .taken = taken };

	if (form->is_unknown || (form->needs_registers && !has_registers(form, taken))) {
		for (; parameter < search->end; parameter++)
			note_fit(parameter, &way.location);
		return true;
	}
	if (!form->is_copied)
		return search_words(search, way);
	way.taken.slots = MAX_SLOTS;
	way.is_promoted = search->may_be_changed && !is_by_address(parameter->variable);
	return search_after_any(search, way, search->may_be_changed ? MAX_WORDS : 0);
}

static bool search_from(const struct argument_search *search, struct searched_parameter *parameter,
			struct taken taken)
{
	if (parameter == search->end)
		return true;

	uint8_t *outcome = &parameter->outcomes[taken.integers][taken.floats][taken.slots];
	bool fits = false;

	if (*outcome != NOT_TRIED)
		return *outcome == FITS;
	for (size_t i = 0; i < parameter->form_count; i++)
		fits |= search_form(search, parameter, &parameter->forms[i], taken);
	*outcome = fits ? FITS : DOES_NOT_FIT;
	return fits;
}

/* `unlisted` is how many words may come first that are no parameter's. */
static void search_convention(const struct argument_search *search,
			      size_t (*forms)(const struct type *, struct argument_form *),
			      struct taken least, unsigned unlisted, unsigned unlisted_floats)
{
	for (struct searched_parameter *each = search->parameters; each < search->end; each++) {
		memset(each->forms, 0, sizeof(each->forms));
		memset(each->outcomes, NOT_TRIED, sizeof(each->outcomes));
		each->form_count = forms(each->variable->type, each->forms);
	}
	for (unsigned i = 0; i <= unlisted; i++) {
		for (unsigned j = 0; j <= unlisted_floats; j++)
			search_from(search, search->parameters,
				    (struct taken){ least.integers + i, j, 0 });
	}
}

/* What has been found comes first: DWARF may have a later value, or one that is hard to fetch. */
static void add_found(const struct moment *entry, struct variable *parameter, struct location found)
{
	struct location both = { 0 };
	const struct location *described = &parameter->location;

	dead_arguments_drop_unused(entry, described, &found);
	for (const struct piece *piece = found.pieces; piece < found.pieces + found.count;
	     piece++) {
		if (piece->kind != PIECE_MISSING)
			location_add(&both, *piece, piece->offset, piece->size);
	}
	for (size_t i = 0; i < described->count; i++)
		location_add(&both, described->pieces[i], described->pieces[i].offset,
			     described->pieces[i].size);
	parameter->location = both;
}

void rust_arguments_complete(struct scope *scope, const struct moment *entry,
			     enum hidden_address address, bool may_be_changed)
{
	Dwarf_Die function = entry->function;
	enum rust_function kind = rust_function_kind(&function);
	size_t count = scope->variables.count;

	if (!count || count > MAX_PARAMETERS || kind == RUST_SHIM ||
	    rust_minor_version(&function) < OLDEST_VERSION)
		return;

	AUTO(free) struct searched_parameter *all = memory_zeroed(count * sizeof(*all));
	struct argument_search search = { all, all + count, may_be_changed };
	bool is_argument = llvm_results.address_register != NO_REGISTER;
	struct taken least = { .integers = is_argument && address == ADDRESS_IS_PASSED };
	unsigned unlisted = address != ADDRESS_IS_NOT_PASSED && !least.integers &&
			    (is_argument || may_be_changed);
	unsigned environment = kind == RUST_CLOSURE ? MAX_WORDS : 0;

	for (size_t i = 0; i < count; i++)
		all[i].variable = &scope->variables.items[i];
	search_convention(&search, rust_forms, least, unlisted + environment, environment);
	if (kind != RUST_CLOSURE)
		search_convention(&search, c_forms, least, unlisted, 0);
	for (size_t i = 0; i < count; i++)
		add_found(entry, &scope->variables.items[i], all[i].agreed);
}

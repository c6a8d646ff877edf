// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/go_errors.h"

#include <sys/param.h>

#include "base/text.h"

struct error_message {
	const struct go_errors *errors;
	const struct fetched *fetched;
	struct arena *arena;
	struct buffer text;
	bool is_cut; /* a part was, so nothing may follow */
};

typedef bool message_fn(struct error_message *message, const struct go_boxed *boxed);

static message_fn add_errno, add_bounds;

/* In a format each verb takes the next member: %s a string, %q one in quotes, %w an error. */
static const struct error_type {
	const char *name;
	const char *members; /* NULL unless it is a struct */
	const char *format;
	message_fn *add_rest; /* may be NULL */
} error_types[] = {
	{ "*errors.errorString", "s", "%s", NULL },
	{ "*fmt.wrapError", "msg err", "%s", NULL },
	{ "*fmt.wrapErrors", "msg errs", "%s", NULL },
	{ "syscall.Errno", NULL, "", add_errno },
	{ "*io/fs.PathError", "Op Path Err", "%s %s: %w", NULL },
	{ "*os.SyscallError", "Syscall Err", "%s: %w", NULL },
	{ "*strconv.NumError", "Func Num Err", "strconv.%s: parsing %q: %w", NULL },
	{ "*net/url.Error", "Op URL Err", "%s %q: %w", NULL },
	{ "*encoding/json.SyntaxError", "msg Offset", "%s", NULL },
	{ "context.deadlineExceededError", "", "context deadline exceeded", NULL },
	{ "*internal/poll.DeadlineExceededError", "", "i/o timeout", NULL },
	{ "internal/poll.errNetClosing", "", "use of closed network connection", NULL },
	{ "runtime.plainError", NULL, "%s", NULL },
	{ "runtime.errorString", NULL, "runtime error: %s", NULL },
	{ "runtime.errorAddressString", "msg addr", "runtime error: %s", NULL },
	{ "runtime.boundsError", "x y signed code", "runtime error: ", add_bounds },
};

struct go_errors {
	bool is_read;
	bool is_as_expected[COUNT_OF(error_types)];
	struct go_strings errnos;
	struct go_strings bounds_formats[2]; /* the second for a negative index */
};

static bool has_expected_members(const struct error_type *known, const struct type *near)
{
	if (!known->members)
		return true;

	const struct type *type = go_kind_find_type(near, known->name + (*known->name == '*'));
	size_t slot = 0;

	if (!type || !go_kind_has_members(type, known->members))
		return false;
	for (const char *verb = known->format; (verb = strchr(verb, '%')); slot++) {
		const struct member *member = &type->members[slot];

		if (member->offset != slot * GO_SLOT_SIZE ||
		    go_kind_of(member->type) != (*++verb == 'w' ? GO_INTERFACE : GO_STRING))
			return false;
	}
	return true;
}

const struct go_errors *go_errors_of(const struct type *near)
{
	static const struct index_kind kind = { sizeof(struct go_errors), NULL, NULL };
	struct binary *binary = go_kind_binary(near);
	struct go_errors *errors = binary_index(binary, &kind);

	if (errors->is_read)
		return errors;
	errors->is_read = true;
	for (size_t i = 0; i < COUNT_OF(error_types); i++)
		errors->is_as_expected[i] = has_expected_members(&error_types[i], near);
	errors->errnos = go_strings_read(binary, "syscall.errors");
	errors->bounds_formats[0] = go_strings_read(binary, "runtime.boundsErrorFmts");
	errors->bounds_formats[1] = go_strings_read(binary, "runtime.boundsNegErrorFmts");
	return errors;
}

static bool add_errno(struct error_message *message, const struct go_boxed *boxed)
{
	struct go_strings texts = message->errors->errnos;
	uint64_t number;

	if (!texts.count || !go_boxed_word(message->fetched, boxed, 0, &number))
		return false;

	const char *text = number < texts.count ? texts.items[number] : "";

	if (text && *text)
		buffer_text(&message->text, text);
	else if (text)
		buffer_format(&message->text, "errno %jd", (intmax_t)number);
	return text;
}

/* The runtime's own formats have %x for the index and %y for the bound. */
static bool add_bounds(struct error_message *message, const struct go_boxed *boxed)
{
	uint64_t index, bound, flags;

	if (!go_boxed_word(message->fetched, boxed, 0, &index) ||
	    !go_boxed_word(message->fetched, boxed, 1, &bound) ||
	    !go_boxed_word(message->fetched, boxed, 2, &flags))
		return false;

	bool is_negative = (uint8_t)flags && (int64_t)index < 0;
	struct go_strings formats = message->errors->bounds_formats[is_negative];
	uint8_t code = flags >> 8;

	if (code >= formats.count || !formats.items[code])
		return false;
	for (const char *at = formats.items[code]; *at; at++) {
		if (*at != '%')
			buffer_char(&message->text, *at);
		else if (*++at == 'y')
			buffer_unsigned(&message->text, bound);
		else if (*at != 'x')
			return false;
		else if (is_negative)
			buffer_signed(&message->text, (int64_t)index);
		else
			buffer_unsigned(&message->text, index);
	}
	return true;
}

/* What else strconv.Quote escapes depends on the program's tables of Unicode. */
static bool add_quoted(struct buffer *out, const struct value *string)
{
	static const char special[] = "\a\b\f\n\r\t\v\"\\", letters[] = "abfnrtv\"\\";

	buffer_char(out, '"');
	for (size_t i = 0; i < string->text.length; i++) {
		uint8_t byte = string->text.bytes[i];
		const char *known = memchr(special, byte, sizeof(special) - 1);

		if (known)
			buffer_format(out, "\\%c", letters[known - special]);
		else if (byte >= ' ' && byte <= '~')
			buffer_char(out, (char)byte);
		else
			return false;
	}
	buffer_text(out, string->is_cut ? "" : "\"");
	return true;
}

static message_fn add_message;

static bool add_member(struct error_message *message, const struct go_boxed *boxed, size_t slot,
		       char verb)
{
	struct value string;

	if (verb == 'w')
		return boxed->causes[slot] && add_message(message, boxed->causes[slot]);
	if (!go_boxed_string(message->fetched, boxed, slot, message->arena, &string))
		return false;
	message->is_cut = string.is_cut;
	if (verb == 'q')
		return add_quoted(&message->text, &string);
	buffer_add(&message->text, string.text.bytes, string.text.length);
	return true;
}

static const struct error_type *find_type(const struct go_errors *errors,
					  const struct go_descriptor *type)
{
	for (size_t i = 0; type && i < COUNT_OF(error_types); i++) {
		if (errors->is_as_expected[i] && text_equal(type->full_name, error_types[i].name))
			return &error_types[i];
	}
	return NULL;
}

static bool add_message(struct error_message *message, const struct go_boxed *boxed)
{
	const struct go_descriptor *type = go_boxed_type(message->fetched, boxed);
	const struct error_type *known = find_type(message->errors, type);
	size_t slot = 0;

	if (!known || (!known->members && type->kind != (known->add_rest ? GO_UINTPTR : GO_STRING)))
		return false;
	for (const char *at = known->format; *at && !message->is_cut; at++) {
		if (*at != '%')
			buffer_char(&message->text, *at);
		else if (!add_member(message, boxed, slot++, *++at))
			return false;
	}
	return !known->add_rest || known->add_rest(message, boxed);
}

bool go_errors_message(const struct go_errors *errors, const struct fetched *fetched,
		       const struct go_boxed *boxed, size_t limit, struct arena *arena,
		       struct value *out)
{
	struct error_message message = { errors, fetched, .arena = arena };
	bool is_known = add_message(&message, boxed);
	size_t length = MIN(message.text.length, limit);

	if (is_known)
		*out = (struct value){
			.kind = VALUE_STRING,
			.is_cut = message.is_cut || length < message.text.length,
			.text = { arena_copy(arena, buffer_string(&message.text), length), length },
		};
	buffer_free(&message.text);
	return is_known;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/listing.h"

#include "base/escape.h"
#include "dwarf/lines.h"
#include "match/declared.h"
#include "values/capture.h"

enum {
	MAX_TYPE_DEPTH = 8
};

static void add_column(struct buffer *out, const char *text)
{
	escape_text(out, text, ESCAPE_PLAIN);
	buffer_char(out, '\t');
}

static void add_name(struct buffer *out, const struct match *match)
{
	escape_text(out, match_label(match), ESCAPE_PLAIN);
	buffer_text(out, match->kind == MATCH_INLINED ? " (inlined)\t" : "\t");
}

static void add_place(struct buffer *out, struct binary *binary, uint64_t vaddr)
{
	buffer_hex(out, vaddr);
	buffer_char(out, '\t');
	buffer_hex(out, binary_file_offset(binary, vaddr));
	buffer_char(out, '\t');
	escape_text(out, binary->path, ESCAPE_PLAIN);
	buffer_char(out, '\n');
}

static void add_type(struct buffer *out, const struct type *type, int depth)
{
	if (type->name) {
		escape_text(out, type->name, ESCAPE_PLAIN);
	} else if (type->kind == TYPE_POINTER && depth < MAX_TYPE_DEPTH) {
		add_type(out, type_target(type), depth + 1);
		buffer_text(out, out->bytes[out->length - 1] == '*' ? "" : " ");
		buffer_char(out, type->is_reference ? '&' : '*');
	} else if (type->kind == TYPE_ARRAY && depth < MAX_TYPE_DEPTH) {
		add_type(out, type->target, depth + 1);
		buffer_format(out, "[%zu]", type->count);
	} else {
		buffer_text(out, type->kind == TYPE_FUNCTION ? "function" : "(unnamed)");
	}
}

static void add_variable(struct buffer *out, const struct match *match, const char *prefix,
			 const struct variable *variable, const struct fetch_limits *limits)
{
	const char *obstacle = capture_obstacle(variable, limits);

	add_name(out, match);
	buffer_text(out, prefix);
	add_column(out, variable->name);
	add_type(out, variable->type, 0);
	if (obstacle)
		buffer_format(out, "\tunavailable: %s", obstacle);
	buffer_char(out, '\n');
}

static bool add_variables(struct buffer *out, const struct match *match,
			  const struct request *request)
{
	AUTO(scope_free) struct scope undeclared = match_scope(match);
	AUTO(prototype_scope_free)
	struct prototype_scope prototype = declared_scope(match, &undeclared, request);
	struct scope scope = prototype.function ? prototype.scope : undeclared;
	const struct fetch_limits *limits = request->limits;

	vector_each(variable, &scope.variables)
		add_variable(out, match, "", variable, limits);
	for (size_t i = 0; i < scope.results.count && !scope.has_no_exit; i++) {
		struct variable result = scope.results.items[i];

		result.name = scope.results.count == 1 ? "ret" : result.name;
		add_variable(out, match, scope.results.count == 1 ? "" : "ret.", &result, limits);
	}
	return scope.is_known;
}

/* Each line is a pattern, followed by the columns of -l. */
static bool add_lines(struct buffer *out, const struct match *match)
{
	AUTO(vector_free) line_vector lines = { 0 };

	if (match->kind == MATCH_LINE) {
		add_name(out, match);
		add_place(out, match->binary, match->vaddr);
	} else if (match->kind == MATCH_FUNCTION) {
		lines_of_function(match->binary, match->vaddr, match->name, &lines);
	}
	vector_each(line, &lines) {
		escape_text(out, line->path, ESCAPE_PLAIN);
		buffer_format(out, ":%u\t", line->point.line);
		add_place(out, match->binary, line->point.vaddr);
	}
	return lines.count || match->kind == MATCH_LINE;
}

bool listing_add(struct buffer *out, enum listing_kind kind, const match_vector *matches,
		 const struct request *request, struct error *err)
{
	bool is_known = kind == LISTING_FUNCTIONS || out->length || !matches->count;

	vector_each(match, matches) {
		if (kind == LISTING_VARIABLES) {
			is_known |= add_variables(out, match, request);
		} else if (kind == LISTING_LINES) {
			is_known |= add_lines(out, match);
		} else {
			add_name(out, match);
			add_place(out, match->binary, match->vaddr);
		}
	}
	return is_known ||
	       fail(err, "%s has no debug information on %s%s", matches->items->binary->path,
		    matches->items->name,
		    kind == LISTING_VARIABLES ? " (-a arg0, -a arg1, ... need none)" : "");
}

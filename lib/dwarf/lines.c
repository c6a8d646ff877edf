// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/lines.h"

#include "base/text.h"
#include "dwarf/icf.h"
#include "dwarf/units.h"

/* One beginning of a statement. */
struct line_row {
	struct line line;
	const void *copy; /* the function or inlined instance that it is in */
	int column;
	size_t run; /* of consecutive rows of the table that have one line */
};

typedef VECTOR(struct line_row) row_vector;

struct line_filter {
	const char *file; /* or NULL */
	unsigned line;
	Dwarf_Die *function; /* or NULL */
	Dwarf_Die *code;     /* the function or its twin, whichever its address leads to */
};

static bool path_ends(const char *path, const char *file)
{
	while (text_starts(file, "./"))
		file += 2;

	size_t rest = strlen(path) - strlen(file);

	return text_ends(path, file) && (!rest || path[rest - 1] == '/');
}

/* The line table may give a path relative to where the compiler ran. */
static bool is_file(struct unit *unit, const char *path, const char *file)
{
	Dwarf_Attribute attribute;

	if (!path || !text_equal(text_basename(path), text_basename(file)))
		return false;

	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(&unit->outer, DW_AT_comp_dir, &attribute));
	AUTO(free) char *whole = string_format("%s/%s", folder ?: "", path);

	return path_ends(path, file) || (*path != '/' && path_ends(whole, file));
}

static bool has_file(struct unit *unit, const char *file)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->outer, &files, &count) != 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (is_file(unit, dwarf_filesrc(files, i, NULL, NULL), file))
			return true;
	}
	return false;
}

/* The line at which an entry is declared, if that is in the same file and no later; else 0. */
static unsigned declared_before(Dwarf_Die *die, const struct line *line)
{
	unsigned declared = die_number(die, DW_AT_decl_line, 0);

	if (!declared || declared > line->point.line ||
	    !text_equal(text_basename(die_file(die)), text_basename(line->path)))
		return 0;
	return declared;
}

/*
 * Statements of a caller and of what it inlines can share an address. A line belongs to the
 * function that is declared last before it, in its file.
 */
static void find_owner(Dwarf_Die *die, struct line *line, unsigned *owner_line, int depth)
{
	unsigned declared = declared_before(die, line);

	if (declared && declared >= *owner_line) {
		*owner_line = declared;
		line->point.instance = depth ? die->addr : NULL;
	}
	die_each(child, die)
	{
		int tag = dwarf_tag(&child);
		uint64_t entry;

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    depth < MAX_DIE_DEPTH &&
		    (dwarf_haspc(&child, line->point.vaddr) == 1 ||
		     (die_entry(&child, &entry) && entry == line->point.vaddr)))
			find_owner(&child, line, owner_line, depth + 1);
	}
}

/* The line table has the rows of all the functions that were folded into one. */
static void find_twin(struct binary *binary, struct line *line, Dwarf_Die *function)
{
	struct symbols aliases = { 0 };
	unsigned best = declared_before(function, line);
	uint64_t entry;

	if (units_entry(binary, function, &entry))
		aliases = symbols_at(binary, entry);
	for (size_t i = 0; aliases.count > 1 && i < aliases.count; i++) {
		Dwarf_Die twin;

		if (!icf_by_symbol(binary, &aliases.items[i], &twin))
			continue;

		unsigned declared = declared_before(&twin, line);

		if (declared > best) {
			best = declared;
			*function = twin;
			line->point.twin = symbol_name(binary, &aliases.items[i]);
		}
	}
}

static void add_row(struct binary *binary, struct line_row row, const struct line_filter *filter,
		    row_vector *rows)
{
	unsigned owner_line = 0;
	Dwarf_Die function;

	if (!units_function(binary, row.line.point.vaddr, &function) ||
	    (filter->function && function.addr != filter->code->addr))
		return;
	find_twin(binary, &row.line, &function);
	if (filter->function && function.addr != filter->function->addr)
		return;
	find_owner(&function, &row.line, &owner_line, 0);
	row.copy = row.line.point.instance ?: function.addr;
	if (!filter->function || (owner_line && !row.line.point.instance))
		vector_push(rows, row);
}

static void read_rows(struct binary *binary, struct unit *unit, const struct line_filter *filter,
		      row_vector *rows)
{
	struct statement point = { 0 };
	Dwarf_Lines *table;
	size_t count, run = 0;

	if (dwarf_getsrclines(&unit->outer, &table, &count) != 0)
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(table, i);
		const char *path = dwarf_linesrc(row, NULL, NULL);
		bool is_statement = false, is_end = true;
		Dwarf_Addr vaddr = 0;
		int number = 0, column = 0;

		dwarf_lineendsequence(row, &is_end);
		if (is_end)
			continue;
		dwarf_linebeginstatement(row, &is_statement);
		dwarf_lineaddr(row, &vaddr);
		dwarf_lineno(row, &number);
		dwarf_linecol(row, &column);
		run += number && (unsigned)number != point.line;
		point = (struct statement){ vaddr, vaddr == point.vaddr ? point.view + 1 : 0,
					    .line = number };
		if (is_statement && path && number > 0 &&
		    (!filter->line || filter->line == point.line) &&
		    (!filter->file || is_file(unit, path, filter->file)))
			add_row(binary,
				(struct line_row){ { path, point }, .column = column, .run = run },
				filter, rows);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	return strcmp(a->line.path, b->line.path) ?: ORDER(a->line.point.line, b->line.point.line) ?:
		ORDER((uintptr_t)a->copy, (uintptr_t)b->copy) ?:
		ORDER(a->line.point.vaddr, b->line.point.vaddr) ?:
		ORDER(a->line.point.view, b->line.point.view);
}

/*
 * A later row at the same column may be another copy of the statement, or only the rest of it,
 * moved by the scheduler. A probe there might count one pass twice, so such rows are only counted.
 */
static void keep_firsts(row_vector *rows, line_vector *out)
{
	const struct line_row *last = NULL;

	vector_sort(rows, compare_rows);
	vector_each(row, rows) {
		if (!last || last->copy != row->copy ||
		    last->line.point.line != row->line.point.line) {
			vector_push(out, row->line);
			last = row;
		} else if (row->column == last->column && row->run != last->run &&
			   row->line.point.vaddr != last->line.point.vaddr) {
			vector_last(out)->point.repeats++;
			last = row;
		}
	}
}

void lines_find(struct binary *binary, const char *file, unsigned line, line_vector *out)
{
	AUTO(vector_free) row_vector rows = { 0 };
	struct units units = units_all(binary);

	vector_each(unit, &units) {
		if (has_file(unit, file))
			read_rows(binary, unit, &(struct line_filter){ .file = file, .line = line },
				  &rows);
	}
	keep_firsts(&rows, out);
}

void lines_of_function(struct binary *binary, uint64_t vaddr, const char *name, line_vector *out)
{
	AUTO(vector_free) row_vector rows = { 0 };
	struct units units = units_all(binary);
	Dwarf_Die function, code;

	if (!units_function(binary, vaddr, &code) || !icf_by_name(binary, vaddr, name, &function))
		return;
	vector_each(unit, &units) {
		if (unit->die.cu == function.cu)
			read_rows(binary, unit,
				  &(struct line_filter){ .function = &function, .code = &code },
				  &rows);
	}
	keep_firsts(&rows, out);
}

/* As debuggers do: the prologue has the first row of the function, and the body the next. */
bool lines_is_in_prologue(struct binary *binary, uint64_t entry_vaddr, uint64_t vaddr)
{
	struct unit *unit = units_at(binary, vaddr);
	Dwarf_Addr row_vaddr;

	return vaddr >= entry_vaddr &&
	       (!unit || dwarf_lineaddr(dwarf_getsrc_die(&unit->outer, vaddr), &row_vaddr) != 0 ||
		row_vaddr <= entry_vaddr);
}

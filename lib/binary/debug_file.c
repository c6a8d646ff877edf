// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opening DWARF reads and inflates every debug section, so the debug file and its DWARF are two
 * indexes, and a run that wants only symbols builds only the first.
 */
#include "binary/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/debug_download.h"
#include "binary/debug_format.h"
#include "binary/debug_search.h"
#include "binary/debug_server.h"
#include "binary/mini_debug.h"
#include "binary/sections.h"

struct debug_file {
	struct elf_file *file;
	bool was_offline;
};

struct opened_dwarf {
	struct elf_file *own, *shared_file;
	Dwarf *dwarf, *shared;
	int fd; /* of the file that `dwarf` is in; not owned */
};

static struct debug_search search_for(const struct binary *binary)
{
	return (struct debug_search){
		.subject = binary->path,
		.root_fd = binary->root_fd,
		.is_offline = binary->is_offline,
		.reporter = binary->reporter,
	};
}

static void file_build(struct binary *binary, void *index)
{
	struct debug_search lookup = search_for(binary);
	GElf_Word checksum;

	lookup.build_id = binary_build_id(binary);
	lookup.link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
	lookup.origin = elf_file_path_in_root(binary->root_fd, binary->path);
	lookup.checksum = &checksum;
	*(struct debug_file *)index =
		(struct debug_file){ debug_search_file(&lookup), binary->is_offline };
	vector_push(&binary->companions, ((struct debug_file *)index)->file);
}

static void file_free(void *index)
{
	elf_file_close_by_scope(&((struct debug_file *)index)->file);
}

static const struct debug_file *debug_file_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct debug_file), file_build, file_free };

	return binary_index(binary, &kind);
}

static bool has_symbols(Elf *elf)
{
	struct section table;

	return elf && section_find_type(elf, SHT_SYMTAB, &table);
}

Elf *debug_file_symbols(struct binary *binary)
{
	const struct elf_file *file = debug_file_of(binary)->file;
	Elf *elf = file && has_symbols(file->elf) ? file->elf : mini_debug_elf(binary);

	return has_symbols(elf) ? elf : NULL;
}

void debug_file_advise(struct binary *binary, struct buffer *out)
{
	const char *build_id = binary_build_id(binary);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
	AUTO(free) char *path = build_id ? debug_search_usual_path(build_id) : NULL;

	if (link)
		buffer_format(out, "put %.100s beside it, or ", link);
	if (!build_id)
		buffer_text(out, "build it again without stripping it");
	else if (!debug_server_is_supported())
		buffer_format(out, "install the debug package that has %s", path);
	else if (!debug_download_is_enabled())
		buffer_format(out, "set DEBUGINFOD_URLS, or install the debug package that has %s",
			      path);
	else if (debug_file_of(binary)->was_offline)
		buffer_text(out, "download its symbols first, with utrace -l '*' -x FILE");
	else
		buffer_format(out, "install the debug package that has %s, which debuginfod lacks",
			      path);
}

static bool has_section(Elf *elf, const char *name)
{
	AUTO(free) char *plain = string_format(".debug_%s", name);
	AUTO(free) char *compressed = string_format(".zdebug_%s", name);
	struct section section;

	return section_find(elf, plain, &section) || section_find(elf, compressed, &section);
}

/*
 * elfutils 0.188 reads past the end of a table of strings whose last one has no terminator. libdw
 * has inflated the sections by now.
 */
static bool has_whole_strings(Dwarf *dwarf)
{
	for (struct section section = { 0 }; section_next(dwarf_getelf(dwarf), &section);) {
		bool has_strings = strstr(section.name, "debug_line_str") ||
				   (strstr(section.name, "debug_str") &&
				    !strstr(section.name, "debug_str_offsets"));
		const Elf_Data *data = has_strings ? section_data(&section) : NULL;

		if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

/* libdw passes over a section that it has no room for, and may still succeed. */
static Dwarf *begin_dwarf(Elf *elf, const char **obstacle)
{
	errno = 0;

	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (errno == ENOMEM)
		*obstacle = "out of memory";
	if (dwarf)
		dwarf_new_oom_handler(dwarf, memory_exhausted);
	return dwarf;
}

/* NULL if it has none that can be used. */
static Dwarf *open_dwarf(const struct binary *binary, const struct elf_file *file)
{
	const char *obstacle = debug_format_compression_obstacle(file->elf);
	Dwarf *dwarf = obstacle ? NULL : begin_dwarf(file->elf, &obstacle);

	if (dwarf && !obstacle)
		obstacle = has_whole_strings(dwarf) ? debug_format_supplement_obstacle(dwarf)
						    : "its last string has no end";
	if (dwarf && !obstacle)
		return dwarf;
	if (has_section(file->elf, "info") && binary->reporter)
		report(binary->reporter, REPORT_WARNING,
		       "cannot read the debug information in %s: %s", file->path,
		       obstacle ?: dwarf_errmsg(-1));
	dwarf_end(dwarf);
	return NULL;
}

/*
 * dwz moves what several files have in common to one more. Left to itself, libdw would take
 * whatever is at that path on the host, of any build.
 */
static bool attach_shared(struct binary *binary, const struct elf_file *file,
			  struct opened_dwarf *opened)
{
	struct debug_search lookup = search_for(binary);
	const void *bytes = NULL;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(opened->dwarf, &lookup.link, &bytes);
	AUTO(free) char *build_id = build_id_format(bytes, size);

	if (size == 0)
		return true;
	lookup.build_id = build_id;
	lookup.origin = file->path;
	lookup.root_fd = file->root_fd;
	if (build_id && (opened->shared_file = debug_search_file(&lookup)))
		opened->shared = open_dwarf(binary, opened->shared_file);
	if (opened->shared)
		dwarf_setalt(opened->dwarf, opened->shared);
	else if (binary->reporter)
		report(binary->reporter, REPORT_WARNING,
		       "not using the debug information of %s: its shared part %s is missing",
		       binary->path, build_id ? lookup.link : "(from dwz)");
	return opened->shared;
}

static void dwarf_build(struct binary *binary, void *index)
{
	struct opened_dwarf *opened = index;
	const struct elf_file *file =
		has_section(binary->elf, "info") ? NULL : debug_file_of(binary)->file;

	if (!file && (has_section(binary->elf, "info") || has_section(binary->elf, "frame")))
		file = opened->own =
			elf_file_open(fcntl(binary->fd, F_DUPFD_CLOEXEC, 0), binary->root_fd);
	if (!file)
		return;
	opened->fd = file->fd;
	opened->dwarf = open_dwarf(binary, file);
	if (opened->dwarf && !attach_shared(binary, file, opened))
		dwarf_end(TAKE(opened->dwarf));
	vector_push(&binary->companions, opened->own);
	vector_push(&binary->companions, opened->shared_file);
}

static void dwarf_free(void *index)
{
	struct opened_dwarf *opened = index;

	dwarf_end(opened->dwarf);
	dwarf_end(opened->shared);
	elf_file_close_by_scope(&opened->shared_file);
	elf_file_close_by_scope(&opened->own);
}

static const struct opened_dwarf *opened_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct opened_dwarf), dwarf_build,
						dwarf_free };

	return binary_index(binary, &kind);
}

Dwarf *debug_file_dwarf(struct binary *binary)
{
	return opened_of(binary)->dwarf;
}

const char *debug_file_split_name(Dwarf_Die *root)
{
	Dwarf_Attribute name;
	uint8_t type;

	if (dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
	    type != DW_UT_skeleton)
		return NULL;
	return dwarf_formstring(dwarf_attr(root, DW_AT_dwo_name, &name)
					?: dwarf_attr(root, DW_AT_GNU_dwo_name, &name));
}

static char *resolve(const char *folder, const char *path)
{
	return path[0] == '/' ? string_copy(path) : string_format("%s/%s", folder, path);
}

static bool is_plain_or_absent(const char *folder, const char *name)
{
	AUTO(free) char *path = resolve(folder, name);
	AUTO(close) int fd = file_open_regular(-1, path);

	return fd >= 0 || errno != ENOEXEC;
}

/* libdw opens what has that name beside the file or where it was built, even a FIFO or a device. */
bool debug_file_split_unit(struct binary *binary, Dwarf_Die *root, Dwarf_Die *out)
{
	const char *name = debug_file_split_name(root);
	Dwarf_Attribute folder;

	if (!name)
		return false;

	AUTO(free) char *link = string_format("/proc/self/fd/%d", opened_of(binary)->fd);
	AUTO(free) char *path = file_read_link(link) ?: string_copy("");
	AUTO(free) char *beside = string_slice(path, text_basename(path) - path);
	AUTO(free)
	char *built =
		resolve(beside, dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &folder)) ?: ".");

	return is_plain_or_absent(beside, name) && is_plain_or_absent(built, name) &&
	       !dwarf_cu_info(root->cu, NULL, NULL, NULL, out, NULL, NULL, NULL) && out->addr &&
	       has_whole_strings(dwarf_cu_getdwarf(out->cu));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/sections.h"

enum {
	MIN_BUILD_ID_SIZE = 2,
	MAX_BUILD_ID_SIZE = 64,
	MIN_MAPPED_SIZE = 8 << 20,
};

static char *path_of(int fd)
{
	AUTO(free) char *link = string_format("/proc/self/fd/%d", fd);

	return file_read_link(link) ?: string_copy("");
}

const char *elf_file_path_in_root(int root_fd, const char *path)
{
	if (root_fd < 0)
		return path;

	AUTO(free) char *root = path_of(root_fd);

	return text_starts(path, root) && path[strlen(root)] == '/' ? path + strlen(root) : path;
}

/*
 * A mapping costs only the pages that are used, and breakpoints land only in its code, which is
 * not read here. But it faults if the file is cut short meanwhile, so a small file is read.
 */
struct elf_file *elf_file_open(int fd, int root_fd)
{
	struct stat info = { 0 };

	if (fd < 0)
		return NULL;

	AUTO(elf_file_close) struct elf_file *file = NEW(struct elf_file);
	AUTO(free) char *path = path_of(fd);
	bool is_large = fstat(fd, &info) == 0 && info.st_size >= MIN_MAPPED_SIZE;

	elf_version(EV_CURRENT);
	file->fd = fd;
	file->elf = elf_begin(fd, is_large ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	file->root_fd = root_fd;
	file->path = string_copy(elf_file_path_in_root(root_fd, path));
	return elf_kind(file->elf) == ELF_K_ELF && sections_fit(file->elf, info.st_size)
		       ? TAKE(file)
		       : NULL;
}

void elf_file_release(struct elf_file *file)
{
	elf_cntl(file->elf, ELF_C_FDDONE);
	close_by_scope(&file->fd);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	close_by_scope(&file->fd);
	free(file->path);
	free(file);
}

uint32_t elf_file_checksum(const struct elf_file *file)
{
	uint8_t block[1 << 16];
	uint32_t checksum = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(file->fd, block, sizeof(block), at)) > 0; at += got)
		checksum = lzma_crc32(block, got, checksum);
	return checksum;
}

char *build_id_format(const void *bytes, ssize_t size)
{
	if (size < MIN_BUILD_ID_SIZE || size > MAX_BUILD_ID_SIZE)
		return NULL;

	char *text = memory_zeroed(2 * size + 1);

	for (ssize_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
	return text;
}

char *build_id_read(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return build_id_format(bytes, size);
}

bool build_id_is_valid(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	return !text[length] && length % 2 == 0 && length / 2 >= MIN_BUILD_ID_SIZE &&
	       length / 2 <= MAX_BUILD_ID_SIZE;
}

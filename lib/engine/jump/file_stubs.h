// SPDX-License-Identifier: GPL-2.0-or-later
/* What is patched in one file: its sites, and the hooks on its system calls. */
#pragma once

#include "code/system_calls.h"
#include "engine/jump/descriptor.h"
#include "engine/jump/install.h"
#include "engine/jump/stub_edition.h"

/* Begin with the first two fields set and the rest zeroed. */
struct file_stubs {
	struct binary *binary;
	bool is_live;	   /* as in struct installation */
	site_vector sites; /* add to them, and then choose again */
	size_t armed;	   /* how many of the sites have had windows */
	bool hides_calls;  /* it can make a watched system call that no hook sees */

	bool has_looked_for_calls;
	vaddr_vector system_calls;
	vaddr_vector forks;		/* those of them that are to have a hook after them too */
	VECTOR(struct wanted_hit) hits; /* in the order of the requests */
	VECTOR(struct window_request) requests;
	struct windows *windows;      /* NULL until they are chosen */
	struct stub_edition *edition; /* which owns them */
};

struct wanted_hit {
	uint64_t vaddr;
	const struct site *site; /* NULL for a hook */
	enum hook_kind hook;
};

/* Chooses the windows. The requests then say which hits have none. */
void file_stubs_choose(struct file_stubs *file);

/* Works out the edits that take the refused sites out of the processes. */
void file_stubs_drop_refused(struct file_stubs *file);

/* Whether a system call that is watched may be made there. */
bool file_stubs_hooks_call(const struct file_stubs *file, uint64_t vaddr);

bool file_stubs_has_patches(const struct file_stubs *file);

/* The USDT semaphores of its sites. */
void file_stubs_list_semaphores(const struct file_stubs *file, vaddr_vector *out);

struct stubs_order {
	const hit_format_vector *formats;
	pid_t tid;
	uint64_t space_address;
	unsigned load;
	struct stub_copy *copy; /* is filled in, unless it is NULL */
	struct stub_map *map;	/* the same */
};

/* Given `out`'s bias, finds room in the process and fills in the rest. Free that either way. */
bool file_stubs_write(const struct file_stubs *file, struct stubs_order order,
		      struct installation *out, struct error *err);

void file_stubs_free(struct file_stubs *file);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's side of the two rings: it writes their records, as an input says. */
#pragma once

#include "engine/uprobe/ring.h"
#include "rig.h"

enum deed_kind {
	DEED_HIT,
	DEED_BIRTH,
	DEED_END,
	DEED_EXEC,
	DEED_LOSS,
	DEED_MAP,
	DEED_SAMPLE,
	DEED_KINDS
};

/* Something that happened in the target. */
struct deed {
	enum deed_kind kind;
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	uint8_t detail; /* which probe was hit, which thread was born, or how much was lost */
	bool is_damaged;
};

/* If the deed is damaged, changes a byte of the record or cuts it short, but not before `keep`. */
void deed_damage(const struct deed *deed, struct buffer *record, size_t keep, struct input *input);

struct ring_writer {
	struct ring *(*open)(struct rig *rig);
	/* The record must be read before the next is written. */
	void (*write)(struct ring *ring, const struct rig *rig, const struct deed *deed,
		      struct input *input);
};

extern const struct ring_writer ftrace_writer, perf_writer;

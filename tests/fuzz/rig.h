// SPDX-License-Identifier: GPL-2.0-or-later
/* The stages of a live run, from the matches in one file to a view, around tracefs.h. */
#pragma once

#include "calls/calls.h"
#include "engine/uprobe/probes.h"
#include "plan/plan.h"
#include "screen.h"

/* Where the file is loaded, and the first thread. No real thread has such a number. */
#define RIG_BIAS ((uint64_t)0x555500000000)
enum {
	RIG_TID = 5000000
};

/* Zero it, and set `binary` and what is wanted of `values`. */
struct rig {
	struct binary *binary;
	struct value_options values;
	match_vector matches;
	struct plan plan;
	struct probes probes;

	/* Between rig_begin and rig_end. */
	struct screen screen;
	struct sink *view;
	struct calls *calls;
};

/* Adds the matches of a pattern, which may be a bad one, or else looks for near names. */
void rig_select(struct rig *rig, const char *text);

/* The functions of a subject's own source. */
void rig_select_own(struct rig *rig);

/* What -l, --vars and --lines do. */
void rig_list(const struct rig *rig);

/* The bits of `choices` stand for options. */
bool rig_plan_sites(struct rig *rig, const struct capabilities *capabilities, unsigned choices);

/* The same for uprobes, which it also defines. */
void rig_plan(struct rig *rig, unsigned choices);

/* Takes the bytes of screen_open. */
void rig_begin(struct rig *rig, struct input *input);
void rig_deliver(struct rig *rig, struct record *record);
void rig_end(struct rig *rig);

/* A word that a target might hold, from one byte; or any word, from nine. */
uint64_t rig_word(const struct rig *rig, struct input *input);

/* Adds the raw record of a hit of the probe with this id, and returns its event. */
const struct probe_event *rig_write_hit(const struct rig *rig, uint32_t id, pid_t tid,
					struct input *input, struct buffer *out);

/* A whole trace in which each probe is hit once. */
void rig_hit_all(struct rig *rig, struct input input);

/* Leaves the binary open. */
void rig_free(struct rig *rig);

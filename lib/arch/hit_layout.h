// SPDX-License-Identifier: GPL-2.0-or-later
/* What each processor's recorder_entry.S has in common with the C around it. */
#pragma once

/* Where a stub calls the recorder, from its start. */
#define RECORDER_GO_ENTRY 16
#define RECORDER_ENTRY 128
#define RECORDER_ENTRY_END 384 /* on x86-64: no other code comes before this */
/* Where a thread is as it gets the signal of machine_raise(). */
#define RECORDER_RAISED 124

/* Offsets in recorder/shared.h, which checks them. */
#define SPACE_RING 0
#define RING_FIRST_LOST 1032
#define DESCRIPTOR_RED_ZONE 0

/*
 * The most stack that a hit takes, beyond the red zone. Thread-local storage, which Go has not,
 * adds 128. Timing it for --max-overhead adds 64, which a goroutine is asked for apart.
 */
#ifdef __aarch64__
#define RECORDER_STACK 704
#else
#define RECORDER_STACK 544
#endif

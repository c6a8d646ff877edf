// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The registers by their DWARF numbers, for this folder only. The flags have none, and get the
 * next.
 */
#pragma once

enum {
	AX,
	DX,
	CX,
	BX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R9,
	R10,
	R11,
	R14 = 14,
	IP = 16,
	FLAGS
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets the real loader load a started program, and holds it again before any constructor runs. */
#pragma once

#include "files.h"
#include "process/target.h"

bool loading_finish(struct target *target, struct files *files, struct error *err);

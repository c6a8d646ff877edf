// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which engine a run uses, and refuses the options that this engine lacks. */
#pragma once

#include "session/config.h"

/* Replaces ENGINE_AUTO, and fills in the defaults that depend on the engine. May mount tracefs. */
bool engine_choice_resolve(struct config *config, struct error *err);

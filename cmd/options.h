// SPDX-License-Identifier: GPL-2.0-or-later
/* From the command line to a config. */
#pragma once

#include "session/config.h"

/* The config points into argv, and needs freeing even if this fails. */
bool options_parse(int argc, char **argv, struct config *config, struct error *err);
void options_free(struct config *config);

#define options_free_by_scope options_free

void options_print_help(FILE *out);

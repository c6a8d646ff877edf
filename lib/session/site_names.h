// SPDX-License-Identifier: GPL-2.0-or-later
/* Says in a message where some sites are. */
#pragma once

#include "base/name_list.h"
#include "plan/site.h"

/* Adds the functions whose code has the sites, whether or not those are traced. */
void site_names_add(struct name_list *list, const site_vector *sites);
void site_names_add_one(struct name_list *list, const struct site *site);

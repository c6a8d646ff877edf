// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder must know of a site to leave out rejected calls; see recorder/gate.h. */
#pragma once

#include "plan/site.h"
#include "recorder/shared.h"

/* Sets the role, and the fields that give the frame's position. */
void gate_plan_set_role(const struct site *site, struct site_descriptor *descriptor);

/* What the stub can test, or NULL. */
const struct filter *gate_plan_filter(const struct site *site);

/* These two are for a comparison in that filter. The test is without its step. */
struct number_test gate_plan_test(const struct filter *filter, uint16_t if_false, uint16_t if_true);
struct fetch gate_plan_fetch(const struct site *site, const struct filter *filter);

/* Whether the pairing reads this fetch even of a call that is rejected. */
bool gate_plan_is_for_pairing(const struct site *site, const struct fetch *fetch);

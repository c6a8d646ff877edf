// SPDX-License-Identifier: GPL-2.0-or-later
// Exceptions that cross traced functions, run their destructors and land in them.
#include "churn.h"

namespace
{
struct Refusal {
	unsigned value;
};

thread_local unsigned destroyed;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

const unsigned THROWS_ONE_IN = 16, DEPTH = 3;
} // namespace

extern "C" TRACED unsigned work_throw(unsigned value, unsigned depth)
{
	Guard guard;

	if (depth)
		return work_throw(value, depth - 1) + 1;
	if (value % THROWS_ONE_IN == 0)
		throw Refusal{ value };
	return value;
}

extern "C" TRACED unsigned work_catch(unsigned value)
{
	try {
		return work_throw(value, DEPTH);
	} catch (const Refusal &refusal) {
		return refusal.value * 2;
	}
}

void check_exceptions(unsigned value)
{
	destroyed = 0;
	CHECK(work_catch(value) == (value % THROWS_ONE_IN ? value + DEPTH : value * 2));
	CHECK(destroyed == DEPTH + 1);
}

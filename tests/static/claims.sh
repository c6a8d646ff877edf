#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# To be sourced. A script that does so fails, at its end, if any of its claims did.

failures=0
trap 'exit $(($? || failures > 0))' EXIT

# Usage: claim NAME EXPECTED FOUND
claim() {
	if [ "$2" = "$3" ]; then
		echo "PASSED $1"
	else
		printf 'FAILED %s\n-- expected:\n%s\n-- found:\n%s\n' "$@"
		failures=$((failures + 1))
	fi
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# To be sourced: the machine's package sources, as an empty machine of any architecture sees them.
# The lists and downloads are in $scratch, which goes when the script ends.

# Usage: archive apt-get|apt-cache ARGUMENT...
archive() {
	"$1" -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
		-o "Dir::State=$scratch" -o "Dir::State::status=$scratch/status" \
		-o "Dir::Cache=$scratch" "${@:2}"
}

archive_open() {
	architecture=$1
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	mkdir -p "$scratch"/{archives,lists}/partial
	touch "$scratch/status"
	# apt downloads as a user of its own.
	chown _apt "$scratch" 2>/dev/null || true
	# One unreachable source fails the update, though the others may have all that is needed.
	archive apt-get -qq update || true
}

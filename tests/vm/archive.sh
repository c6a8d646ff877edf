#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# To be sourced: Debian's archive, as an empty machine of any architecture sees it. The lists and
# downloads are in $scratch, which goes when the script ends. apt checks their signatures.

# Usage: archive apt-get|apt-cache ARGUMENT...
archive() {
	"$1" -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
		-o "Dir::State=$scratch" -o "Dir::State::status=$scratch/status" \
		-o "Dir::Cache=$scratch" -o Acquire::Languages=none "${sources[@]}" "${@:2}"
}

# Usage: archive_source SUITE
#
# A line of sources.list, with the mirror that this machine uses.
archive_source() {
	local name=debian mirror

	[[ $1 != *-security ]] || name=debian-security
	# shellcheck disable=SC2016 # for apt to expand
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
		sed -En "\,/$name(\.list)?/?\$,p" | sed -n 1p)
	if [ -n "$mirror" ]; then
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main"
	else
		echo "This machine's apt has no mirror of $name, so $1 is left out." >&2
	fi
}

# Usage: archive_open ARCHITECTURE [SUITE]...
#
# Without a suite, it takes the machine's own sources.
archive_open() {
	local suite

	architecture=$1
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	mkdir -p "$scratch"/{archives,lists}/partial
	touch "$scratch/status"
	sources=()
	for suite in "${@:2}"; do
		archive_source "$suite" >>"$scratch/sources.list"
		sources=(-o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-)
	done
	# apt downloads as a user of its own.
	chown _apt "$scratch" 2>/dev/null || true
	# One unreachable source fails the update, though the others may have all that is needed.
	archive apt-get -qq update || true
}

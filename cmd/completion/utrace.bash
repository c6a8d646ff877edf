# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Completion for bash, on top of the bash-completion package. It knows no option by name: they
# and their values are read from --help, which is printed from cmd/option_table.c.

# Fills `takes` with every spelling of every option, and what help calls its value.
_utrace_read_options() {
	local line row='^  (-[[:alpha:]],|   ) (--[a-z-]+)=?([^ ]*)'

	while IFS= read -r line; do
		[[ $line =~ $row ]] || continue
		takes[${BASH_REMATCH[2]}]=${BASH_REMATCH[3]}
		[[ ${BASH_REMATCH[1]} != -* ]] || takes[${BASH_REMATCH[1]%,}]=${BASH_REMATCH[3]}
	done < <("$utrace" --help 2>/dev/null)
}

# Adds the lines of stdin that begin with the current word, each after a prefix if one is given.
# compgen -W would expand them, and a function's name is the target's to choose.
_utrace_offer() {
	local line

	while IFS= read -r line; do
		[[ ${1-}$line != "$cur"* ]] || COMPREPLY+=("${1-}$line")
	done
}

# The functions of the file that the command line names. Listing them runs and probes nothing.
_utrace_functions() {
	local i file name

	for ((i = 1; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		-p | --pid) file=/proc/${words[i + 1]%%,*}/exe ;;
		-x | --file) file=${words[i + 1]} ;;
		--pid=* | --file=*) file=${words[i]#*=} ;;&
		--pid=*) file=/proc/${file%%,*}/exe ;;
		--) file=$(type -P -- "${words[i + 1]}") && break ;;
		*/*) [[ $file ]] || ! _utrace_is_program "${words[i]}" "${words[i - 1]}" || file=${words[i]} ;;
		esac
	done
	__expand_tilde_by_ref file
	[[ -f $file ]] || return
	DEBUGINFOD_URLS='' "$utrace" -l -x "$file" 2>/dev/null | cut -f1 | while IFS= read -r name; do
		printf '%q\n' "$name"
	done
}

_utrace_process_names() {
	local name

	cat /proc/[0-9]*/comm 2>/dev/null | sort -u | while IFS= read -r name; do
		printf '%q\n' "$name"
	done
}

_utrace_value() {
	local listed=${cur%"${cur##*,}"}

	case $1 in
	FILE | TRACE | 'TEXT|FILE') _filedir ;;
	'PID|NAME')
		_utrace_offer "$listed" < <(cd /proc && compgen -G '[0-9]*')
		[[ ${cur##*,} != [!0-9]* ]] || _utrace_offer "$listed" < <(_utrace_process_names)
		;;
	'EXPR|stack') _utrace_offer <<<stack ;;
	*'|'*) _utrace_offer <<<"${1//|/$'\n'}" ;;
	USER) _utrace_offer < <(compgen -u) ;;
	PATTERN) _utrace_offer < <(_utrace_functions) ;;
	SYSTEM:EVENT) _utrace_offer < <(cat /sys/kernel/tracing/available_events 2>/dev/null) ;;
	esac
}

# What the value after this word is called. Of letters run together, the first that takes a value
# takes the rest of the word.
_utrace_awaited() {
	local word=$1

	while [[ $word == -[[:alpha:]]?* && ! ${takes[${word::2}]-} ]]; do
		word=-${word:2}
	done
	[[ $word != -?* || ${takes[$word]-} == '[='* ]] || echo "${takes[$word]-}"
}

# Whether a word, after another, starts the program on a line without --.
_utrace_is_program() {
	[[ $1 == */* && -f $1 && -x $1 && ! $(_utrace_awaited "$2") ]]
}

_utrace() {
	# shellcheck disable=SC2034 # _init_completion sets prev too
	local cur prev words cword utrace=$1 i awaited
	local -A takes

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	_init_completion -n =: || return
	__expand_tilde_by_ref utrace
	_utrace_read_options

	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -@([pxi]*|-pid|-file|-input) ]] || break
		if [[ ${COMP_WORDS[i - 1]} != = ]] &&
			_utrace_is_program "${COMP_WORDS[i]}" "${COMP_WORDS[i - 1]}"; then
			_command_offset "$i"
			return
		fi
	done

	awaited=$(_utrace_awaited "${words[cword - 1]}")
	if [[ $awaited ]]; then
		_utrace_value "$awaited"
	elif [[ $cur == --*=* ]]; then
		awaited=${takes[${cur%%=*}]-}
		[[ $awaited != '[='* ]] || awaited=${awaited:2:-1}
		cur=${cur#*=}
		_utrace_value "$awaited"
	elif [[ $cur == -* ]]; then
		_utrace_offer < <(printf '%s\n' -- "${!takes[@]}" | grep '^--')
	elif [[ $cur == ?(.|..|\~)/* ]]; then
		_filedir
	else
		_utrace_value PATTERN
	fi
	__ltrim_colon_completions "$cur"
}

complete -F _utrace utrace

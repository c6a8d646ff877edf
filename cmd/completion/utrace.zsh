#compdef utrace
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Completion for zsh. It knows no option by name: they, their values and their descriptions are
# read from --help, which is printed from cmd/option_table.c.

# Fills `specs` for _arguments, and `takes` with what help calls the value that follows a spelling.
_utrace_read_options() {
	local line letter name value text match mbegin mend
	local help=$("$utrace" --help 2>/dev/null)

	# After a long option, the description has a line of its own.
	for line in ${(f)${help//$'\n'          / }}; do
		[[ $line == (#b)'  '(-?,|'   ')' '(--[a-z-]##)([^ ]#)' '##(*) ]] || continue
		letter=${(M)match[1]#-?} name=$match[2] value=$match[3]
		text="[${match[4]//(#m)[][\\]/\\$MATCH}]"
		case $value in
		'') specs+=($name$text ${letter:+$letter$text}) ;;
		'[='*) specs+=("$name=-$text::${value[3,-2]}:->value") ;;
		*)
			value=${value#=}
			text+=":${value//:/\\:}:->value"
			specs+=("*$name=$text" ${letter:+"*$letter+$text"})
			takes+=($name $value ${letter:+$letter} ${letter:+$value})
			;;
		esac
	done
}

# Whether the next word is this one's value. Of letters run together, the first that takes a value
# takes the rest of the word.
_utrace_awaits() {
	local word=$1

	while [[ $word == -[[:alpha:]]?* && -z $takes[${word[1,2]}] ]]; do
		word=-${word[3,-1]}
	done
	[[ -n $takes[$word] ]]
}

# Sets `file` to the target's executable, and `start` to where a program begins among the words.
_utrace_find_target() {
	local i word

	for ((i = 2; i <= $#typed; i++)); do
		word=$typed[i]
		case $word in
		--) start=$((i + 1)) file=$(whence -p -- "$typed[i + 1]") ;;
		-p | --pid) file=/proc/${typed[i + 1]%%,*}/exe ;;
		--pid=*) file=/proc/${${word#*=}%%,*}/exe ;;
		-x | --file) file=$typed[i+1] ;;
		--file=*) file=${word#*=} ;;
		-i | --input | --input=*) file=/dev/null ;;
		*/*) [[ -z $file && -f $word && -x $word ]] && ((i != CURRENT)) && start=$i file=$word ;;
		esac
		((start)) && return
		_utrace_awaits $word && ((i++))
	done
}

# The values come in an array, which compadd quotes and never expands: a function's name is the
# target's to choose. Listing the functions runs and probes nothing.
_utrace_value() {
	local -a values expl

	case $1 in
	FILE | TRACE | 'TEXT|FILE') _files; return ;;
	USER) _users; return ;;
	'PID|NAME')
		compset -P '*,'
		values=(/proc/<->(N:t))
		[[ $PREFIX == [^0-9]* ]] && values=(${(f)"$(cat /proc/<->/comm 2>/dev/null)"})
		;;
	'EXPR|stack') values=(stack) ;;
	*'|'*) values=(${(s:|:)1}) ;;
	PATTERN)
		[[ -f $file ]] &&
			values=(${(f)"$(DEBUGINFOD_URLS='' "$utrace" -l -x $file 2>/dev/null | cut -f1)"})
		;;
	SYSTEM:EVENT) values=(${(f)"$(cat /sys/kernel/tracing/available_events 2>/dev/null)"}) ;;
	*) _message -e values $1; return ;;
	esac
	_wanted values expl $1 compadd -a values
}

_utrace() {
	local -a typed=("${(@)${(@Q)words}/#\~\//$HOME/}") specs state state_descr line
	local -A takes opt_args
	local utrace=$typed[1] file start=0 curcontext=$curcontext MATCH MBEGIN MEND

	_utrace_read_options
	_utrace_find_target
	if ((start && CURRENT >= start)); then
		shift $((start - 1)) words
		((CURRENT -= start - 1))
		_normal
		return
	fi

	words=("${(@)words[1,CURRENT]}")
	_arguments -C -s : $specs '*:PATTERN:->word' && return
	if [[ $state == word && $PREFIX == (|.|..|\~)/* ]]; then
		_files
	elif [[ -n $state ]]; then
		_utrace_value "${state_descr[1]//\\:/:}"
	else
		return 1
	fi
}

_utrace "$@"

# SPDX-License-Identifier: GPL-2.0-or-later
#
# Completion for fish. It knows no option by name: they, their values and their descriptions are
# read from --help, which is printed from cmd/option_table.c.

# Whether the next word is this one's value. Of letters run together, the first that takes a value
# takes the rest of the word.
function __utrace_awaits -a word
	while string match -qr -- '^-[[:alpha:]].' $word
		contains -- (string sub -l 2 -- $word) $__utrace_valued; and return 1
		set word -(string sub -s 3 -- $word)
	end
	contains -- $word $__utrace_valued
end

# Of a command's words, prints the target's executable and where a program begins, or else 0.
function __utrace_target
	set -l words (string replace -r -- '^~/' $HOME/ $argv) ''
	set -l file
	set -l i 2

	while test $i -lt (count $words)
		set -l word $words[$i]
		set -l value (string replace -rf -- '^--[a-z]+=' '' $word; or printf '%s\n' $words[(math $i + 1)])
		switch $word
			case --
				printf '%s\n' (command -s -- $value; or echo) (math $i + 1)
				return
			case -p --pid '--pid=*'
				set file /proc/(string replace -r -- ',.*' '' $value)/exe
			case -x --file '--file=*'
				set file $value
			case -i --input '--input=*'
				set file /dev/null
			case '*/*'
				if test -z "$file"; and test -f $word; and test -x $word
					printf '%s\n' $word $i
					return
				end
		end
		__utrace_awaits $word; and set i (math $i + 1)
		set i (math $i + 1)
	end
	printf '%s\n' "$file" 0
end

function __utrace_is_in_program
	test (__utrace_target (commandline -opc))[2] != 0
end

function __utrace_program
	set -l words (commandline -opc)
	set -l start (__utrace_target $words)[2]

	set -e words[1..(math $start - 1)]
	set words (string escape -- $words) (commandline -ct)
	complete -C "$words"
end

# fish quotes the lines that this prints and never expands them: a function's name is the target's
# to choose. Listing the functions runs and probes nothing.
function __utrace_value -a kind
	set -l typed (commandline -ct | string replace -r -- '^(--[a-z-]+=|-[[:alpha:]])' '')

	switch $kind
		case USER
			__fish_complete_users
		case 'PID|NAME'
			set -l listed (string match -r -- '.*,' $typed; or echo)
			string replace /proc/ '' /proc/* | string match -r '^\d+$' | string replace -r '^' $listed
			string match -qr -- '(^|,)[^\d,][^,]*$' $typed
			and printf '%s\n' $listed(cat (string match -r '^/proc/\d+$' /proc/*)/comm 2>/dev/null)
		case 'EXPR|stack'
			echo stack
		case '*|*'
			string split '|' $kind
		case PATTERN
			set -l file (__utrace_target (commandline -op))[1]
			test -f "$file"; and DEBUGINFOD_URLS= command utrace -l -x $file 2>/dev/null | cut -f1
		case SYSTEM:EVENT
			cat /sys/kernel/tracing/available_events 2>/dev/null
	end
end

function __utrace_word
	if commandline -ct | string match -qr '^(\.{0,2}|~)/'
		__fish_complete_path (commandline -ct)
	else
		__utrace_value PATTERN
	end
end

function __utrace_add_option -a letter name value text
	set -l spec -l $name -d $text
	set -l kind (string replace -r '^\[=(.*)\]$|^=(.*)' '$1$2' -- $value)

	test -n "$letter"; and set -a spec -s $letter
	if string match -q '=*' -- $value
		set -a spec -r
		set -ga __utrace_valued --$name -(string match -r '.' $letter)
	end
	switch $kind
		case ''
		case FILE TRACE 'TEXT|FILE'
			set -a spec -F
		case '*'
			set -a spec -f -a "(__utrace_value '$kind')"
	end
	complete -c utrace -n 'not __utrace_is_in_program' $spec
end

complete -c utrace -f -n __utrace_is_in_program -a '(__utrace_program)'
complete -c utrace -f -n 'not __utrace_is_in_program' -a '(__utrace_word)'

# After a long option, the description has a line of its own.
command utrace --help | read -lz help
for row in (string replace -ra '\n {10,}' ' ' -- $help)
	set -l parts (string match -r '^  (?:-(?=\w)| )(\w?)[, ]+--([a-z-]+)(\S*) +(.*)' -- $row)
	and __utrace_add_option $parts[2..]
end

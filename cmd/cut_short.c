// SPDX-License-Identifier: GPL-2.0-or-later
#include "cut_short.h"

#include <signal.h>

#include "base/text.h"

struct dropped cut_short_output(const struct output *output)
{
	struct dropped dropped = { .is_cut = true, .is_on_terminal = output->is_terminal };

	for (size_t i = 0; i < output->pending.length; i++)
		dropped.lines += output->pending.bytes[i] == '\n';
	return dropped;
}

struct dropped cut_short_session(struct session *session)
{
	if (!session_has_output_left(session))
		return (struct dropped){ 0 };

	struct dropped dropped = cut_short_output(session_output(session));

	session_drop_unread(session, &dropped.events, &dropped.lost);
	return dropped;
}

static void say(struct dropped dropped, const struct buffer *messages)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	if (dropped.is_on_terminal && dropped.lines && isatty(STDERR_FILENO))
		fputc('\n', stderr);
	if (messages->length)
		fwrite(messages->bytes, 1, messages->length, stderr);
	if (!dropped.is_cut)
		return;
	buffer_format(&line, "the output is cut short: dropped %ju unwritten line%s",
		      (uintmax_t)dropped.lines, plural(dropped.lines));
	if (dropped.events)
		buffer_format(&line, " and %ju unread event%s", (uintmax_t)dropped.events,
			      plural(dropped.events));
	if (dropped.lost)
		buffer_format(&line, ", besides %ju lost event%s", (uintmax_t)dropped.lost,
			      plural(dropped.lost));
	console_say(buffer_string(&line));
}

/* A child does the waiting, and outlives utrace if it must. */
void cut_short_report(struct dropped dropped, const struct console *console)
{
	const struct buffer *messages = &console->output.pending;

	if (!dropped.is_cut && !messages->length)
		return;

	pid_t child = fork();

	if (child < 0) {
		say(dropped, messages);
	} else if (child == 0) {
		sigset_t ending;

		sigemptyset(&ending);
		sigaddset(&ending, SIGTERM);
		sigprocmask(SIG_UNBLOCK, &ending, NULL);
		close(STDOUT_FILENO);
		say(dropped, messages);
		_exit(0);
	} else {
		AUTO(close) int pidfd = proc_open_pidfd(child);

		poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, CONSOLE_PATIENCE_MS);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the place of lib/process/account.c. NSS would load the host's modules, which are made for
 * another glibc, so only /etc/passwd and /etc/group are read.
 */
#include "process/account.h"

#include <errno.h>
#include <grp.h>

#include "base/file.h"
#include "base/text.h"
#include "base/vector.h"

/* Such a line includes or excludes entries of NIS. Its ids are empty, and would be read as 0. */
static bool is_for_nis(const char *name)
{
	return *name == '+' || *name == '-';
}

/* By `uid` if `name` is NULL. */
static const struct passwd *search_users(FILE *file, const char *name, uid_t uid)
{
	rewind(file);
	for (const struct passwd *user; (user = fgetpwent(file));) {
		if (!is_for_nis(user->pw_name) &&
		    (name ? text_equal(user->pw_name, name) : user->pw_uid == uid))
			return user;
	}
	return NULL;
}

bool account_find(const char *user, const struct passwd **out, struct error *err)
{
	AUTO(fclose) FILE *file = fopen("/etc/passwd", "re");

	if (!file)
		return fail_errno(err, "cannot run as '%s': cannot read /etc/passwd", user);
	*out = search_users(file, user, 0);
	if (!*out && text_is_decimal(user) && strlen(user) < 10)
		*out = search_users(file, NULL, strtoul(user, NULL, 10));
	if (!*out)
		return fail(err,
			    "cannot run as '%s': no such user in /etc/passwd "
			    "(this static build has no NSS, and looks nowhere else)",
			    user);
	return true;
}

static bool has_member(const struct group *group, const char *name)
{
	for (char **member = group->gr_mem; *member; member++) {
		if (text_equal(*member, name))
			return true;
	}
	return false;
}

bool account_set_groups(const struct passwd *user)
{
	AUTO(fclose) FILE *file = fopen("/etc/group", "re");
	AUTO(vector_free) VECTOR(gid_t) ids = { 0 };

	if (!file && errno != ENOENT)
		return false;
	vector_push(&ids, user->pw_gid);
	for (const struct group *group; file && (group = fgetgrent(file));) {
		if (!is_for_nis(group->gr_name) && group->gr_gid != user->pw_gid &&
		    has_member(group, user->pw_name))
			vector_push(&ids, group->gr_gid);
	}
	return setgroups(ids.count, ids.items) == 0;
}

/* The first source in a line such as "group: files [SUCCESS=merge] sss" that is not the file. */
static const char *other_group_source(char *line)
{
	line[strcspn(line, "#")] = '\0';
	line += strspn(line, " \t");
	if (!text_in_list(strsep(&line, ": \t"), "group initgroups"))
		return NULL;
	while (line) {
		line += strspn(line, ": \t");

		bool is_action = *line == '[';
		const char *word = strsep(&line, is_action ? "]" : " \t");

		if (*word && !is_action && !text_in_list(word, "files compat"))
			return word;
	}
	return NULL;
}

void account_check_group_sources(const char *user, struct reporter *reporter)
{
	AUTO(free) char *text = file_read("/etc/nsswitch.conf");
	const char *source = NULL;

	for (char *rest = text; rest && !source;)
		source = other_group_source(strsep(&rest, "\n"));
	if (source)
		report(reporter, REPORT_WARNING,
		       "user %s gets only the groups in /etc/group: "
		       "this static build has no NSS, and cannot ask %s",
		       user, source);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "search.h"

#include "plan/suggest.h"

static const pattern_vector *patterns_of(struct search *search)
{
	struct error unused;

	if (search->config->patterns.count)
		return &search->config->patterns;
	if (!search->implied.count)
		patterns_add(&search->implied, "*", &unused);
	return &search->implied;
}

static void search_binary(struct search *search, struct binary *binary)
{
	match_vector matches = { 0 };

	vector_each(found, &search->found) {
		if (found->items[0].binary == binary)
			return;
	}
	vector_each(pattern, patterns_of(search)) {
		size_t before = matches.count;

		select_matches(binary, pattern, &matches);
		if (matches.count > before)
			map_add(&search->matched, (uintptr_t)pattern);
	}
	vector_each(pattern, &search->config->exclusions)
		select_exclude(&matches, pattern);
	select_merge(&matches);
	if (matches.count)
		vector_push(&search->found, matches);
	else
		vector_free(&matches);
}

bool search_file(struct search *search, const char *path, struct error *err)
{
	struct binary *binary;

	if (!cache_open_path(&search->cache, path, &binary, err))
		return false;
	search_binary(search, binary);
	return true;
}

bool search_process(struct search *search, pid_t pid, struct error *err)
{
	AUTO(free) char *path = NULL;
	struct binary *binary;
	int fd;

	if (!proc_open_executable(pid, &fd, &path, err) ||
	    !cache_open(&search->cache, fd, path, &binary, err))
		return false;
	search_binary(search, binary);
	return true;
}

static bool explain(struct search *search, const struct pattern *pattern, struct error *err)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct binary *first = search->cache.binaries.items[0];
	struct suggestions suggestions = { 0 };

	buffer_format(&text, "no function matches '%.200s' in %s", pattern->text, first->path);
	if (first->is_stripped)
		buffer_text(&text, ", which is stripped");
	vector_each(binary, &search->cache.binaries)
		suggest_from(&suggestions, *binary, pattern);
	suggest_describe(&suggestions, &text);
	return fail(err, "%s", buffer_string(&text));
}

bool search_check(struct search *search, struct error *err)
{
	vector_each(pattern, patterns_of(search)) {
		if (!map_get(&search->matched, (uintptr_t)pattern))
			return explain(search, pattern, err);
	}
	return search->found.count || fail(err, "-N excludes every function that matches");
}

void search_clear_found(struct search *search)
{
	vector_each(matches, &search->found)
		vector_free(matches);
	vector_free(&search->found);
}

void search_free(struct search *search)
{
	search_clear_found(search);
	map_free(&search->matched);
	patterns_free(&search->implied);
	cache_free(&search->cache);
}

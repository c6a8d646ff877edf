// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#define SHELL_FUNCTIONS                                                                   \
	"set -e; build() { out=$1; shift; ${COMPILER:-gcc} -O2 -g -Wl,--build-id \"$@\" " \
	"\"$FIXTURE\" -o $out; objcopy --only-keep-debug $out $out.debug; "               \
	"strip -o $out.bare $out; }; "                                                    \
	"id_of() { readelf -n $1 | sed -n 's/.*Build ID: //p'; }; "                       \
	"put() { mkdir -p $(dirname $2); mv $1 $2; }; "                                   \
	"by_id() { echo .build-id/$(id_of $1 | sed 's|..|&/|').debug; }; "

struct scene scene;

static void on_message(__attribute__((unused)) struct reporter *from, enum report_level level,
		       const char *text)
{
	if (level == REPORT_WARNING)
		buffer_format(&scene.warnings, "%s\n", text);
}

static bool on_progress(__attribute__((unused)) struct reporter *from,
			__attribute__((unused)) const char *task,
			__attribute__((unused)) size_t done, __attribute__((unused)) size_t total)
{
	scene.progress_calls++;
	return !scene.is_cancelled;
}

void scene_run(const char *commands)
{
	AUTO(free) char *script = string_format("%s%s", SHELL_FUNCTIONS, commands);
	char *argv[] = { "sh", "-c", script, NULL };
	int status = -1;
	pid_t pid;

	assert_int_equal(posix_spawnp(&pid, "sh", NULL, NULL, argv, environ), 0);
	waitpid(pid, &status, 0);
	assert_int_equal(status, 0);
}

void scene_set_path(const char *variable, const char *prefix, const char *name)
{
	AUTO(free) char *value = string_format("%s%s/%s", prefix, scene.folder, name);

	setenv(variable, value, true);
}

int scene_enter(__attribute__((unused)) void **state)
{
	AUTO(free) char *fixture = realpath("tests/fixtures/located.c", NULL);
	AUTO(free) char *top = realpath(".", NULL);

	scene = (struct scene){
		.folder = "/tmp/utrace-test-XXXXXX",
		.top_fd = open(".", O_PATH | O_CLOEXEC),
		.reporter = { on_message, on_progress },
	};
	if (!fixture || !top || !mkdtemp(scene.folder) || chdir(scene.folder) != 0)
		return 1;
	setenv("FIXTURE", fixture, true);
	setenv("TOP", top, true);
	setenv("SCENE", scene.folder, true);
	unsetenv("DEBUGINFOD_URLS");
	scene_set_path("UTRACE_DEBUG_PATH", "", "debug");
	scene_set_path("DEBUGINFOD_CACHE_PATH", "", "cache");
	return 0;
}

int scene_leave(__attribute__((unused)) void **state)
{
	AUTO(close) int top_fd = scene.top_fd;

	cache_free(&scene.cache);
	buffer_free(&scene.warnings);
	scene_run("rm -r \"$SCENE\"");
	return fchdir(top_fd);
}

struct binary *scene_load(const char *path)
{
	struct binary *binary = NULL;
	struct error err;

	cache_free(&scene.cache);
	assert_true(cache_open_path(&scene.cache, path, &binary, &err));
	binary->reporter = &scene.reporter;
	return binary;
}

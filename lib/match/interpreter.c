// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/interpreter.h"

#include "base/text.h"

static const struct interpreter {
	const char *language;
	const char *exports;  /* any of these functions tells it */
	const char *native;   /* functions that any build has */
	const char *profiler; /* the language's own */
} interpreters[] = {
	{ "Python", "Py_Initialize", "'PyImport_*'", "python -m cProfile" },
	{ "JavaScript", "node_module_register", "'uv_fs_*'", "node --cpu-prof" },
	{ "Java", "JLI_Launch JNI_CreateJavaVM", "'Java_*' --wait",
	  "java -XX:StartFlightRecording" },
};

static bool has_export(struct binary *binary, const char *names)
{
	struct symbols all = symbols_in_file(binary);

	vector_each(symbol, &all) {
		if (!symbol->is_local && text_in_list(symbol->raw, names))
			return true;
	}
	return false;
}

static const struct interpreter *find_interpreter(const struct search *search)
{
	vector_each(binary, &search->files.cache.binaries) {
		for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
			if (has_export(*binary, interpreters[i].exports))
				return &interpreters[i];
		}
	}
	return NULL;
}

void interpreter_explain(const struct search *search, struct buffer *out)
{
	const struct interpreter *interpreter = find_interpreter(search);

	if (interpreter)
		buffer_format(
			out,
			"; the target runs %s, but only native functions can be traced, such as %s (for %s's own, try %s)",
			interpreter->language, interpreter->native, interpreter->language,
			interpreter->profiler);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: query TRACE SQL
 *
 * Loads a trace into Perfetto's trace processor and runs a query. Prints the number of columns,
 * their names and then the rows, with a NUL after each word.
 *
 * Debian's perfetto package only records. The trace processor is in chromium-shell, as a library
 * that has no header and is built with libc++. These classes declare as much as is used of it.
 */
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

namespace base::test
{
struct QueryResultOrError {
	std::vector<std::vector<std::string>> rows; /* the first has the columns' names */
	std::string error;
};

/* An absl::Status. With a destructor it is returned in memory, as the library does. */
class Status
{
      public:
	~Status()
	{
	}

	bool ok() const
	{
		return bits == 1;
	}

      private:
	uintptr_t bits;
};

class TestTraceProcessorImpl
{
      public:
	TestTraceProcessorImpl();
	~TestTraceProcessorImpl();
	Status ParseTrace(const std::vector<char> &trace);
	QueryResultOrError ExecuteQuery(const std::string &sql) const;

      private:
	[[maybe_unused]] void *state[16]; /* two are used */
};
} // namespace base::test

static int fail(const std::string &message)
{
	std::cerr << message << '\n';
	return 1;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return fail("usage: query TRACE SQL");

	std::ifstream file(argv[1], std::ios::binary);
	std::vector<char> trace(std::istreambuf_iterator<char>(file), {});
	base::test::TestTraceProcessorImpl processor;

	if (trace.empty() || !processor.ParseTrace(trace).ok())
		return fail("Perfetto cannot load the trace");

	base::test::QueryResultOrError result = processor.ExecuteQuery(argv[2]);

	if (!result.error.empty())
		return fail(result.error);
	std::cout << result.rows.at(0).size() << '\0';
	for (const auto &row : result.rows) {
		for (const auto &cell : row)
			std::cout << cell << '\0';
	}
	return 0;
}

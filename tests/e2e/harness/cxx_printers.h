// SPDX-License-Identifier: GPL-2.0-or-later
// Begins each program of cxx_signatures.py. print() writes a value as JSON, in the form of
// --pretty, through its class's public interface. touch() uses a part of it, as a function might.
#include <array>
#include <chrono>
#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>
#if __cplusplus > 201703
#include <span>
#endif

extern volatile long sink;
void escape(void *p);

struct Point {
	int x, y;
};

struct Idle {
};

template <class T> constexpr const char *name_of = nullptr;
template <class T> constexpr const char *name_of<std::vector<T>> = "vector";
template <class T> constexpr const char *name_of<std::optional<T>> = "optional";
template <> inline constexpr const char *name_of<int> = "int";
template <> inline constexpr const char *name_of<bool> = "bool";
template <> inline constexpr const char *name_of<float> = "float";
template <> inline constexpr const char *name_of<double> = "double";
template <> inline constexpr const char *name_of<Point> = "Point";
template <> inline constexpr const char *name_of<Idle> = "Idle";
template <> inline constexpr const char *name_of<std::monostate> = "monostate";
template <> inline constexpr const char *name_of<std::string> = "string";
template <> inline constexpr const char *name_of<std::string_view> = "string_view";
template <> inline constexpr const char *name_of<std::nano> = "ns";
template <> inline constexpr const char *name_of<std::milli> = "ms";
template <> inline constexpr const char *name_of<std::ratio<1>> = "s";
template <> inline constexpr const char *name_of<std::ratio<60>> = "min";
template <> inline constexpr const char *name_of<std::ratio<1, 30>> = "[1/30]s";

#define TRAIT(name, expression)                                       \
	template <class T, class = void> constexpr bool name = false; \
	template <class T> constexpr bool name<T, std::void_t<decltype(expression)>> = true;

TRAIT(is_container, std::declval<T>().size())
TRAIT(is_array, std::declval<T>().data())
TRAIT(is_optional, *std::declval<T>())
TRAIT(has_optional, std::declval<T>().value().has_value())
TRAIT(is_variant, std::declval<T>().index())
TRAIT(is_duration, std::declval<T>().count())
TRAIT(is_tuple, std::tuple_size<T>::value)

template <class T> void print(const T &value);

inline void print(const Point &point)
{
	printf(R"({"x":%d,"y":%d})", point.x, point.y);
}

inline void print(const std::vector<bool> &bits)
{
	printf("[");
	for (size_t i = 0; i < bits.size(); i++)
		printf("%s%s", i ? "," : "", bits[i] ? "true" : "false");
	printf("]");
}

template <class T> void print_text(const T &text)
{
	printf("\"");
	for (auto letter : text)
		printf("\\u%04x", (unsigned)letter);
	printf("\"");
}

template <class T> void print_elements(const T &elements)
{
	printf("[");
	for (size_t i = 0; i < elements.size(); i++) {
		printf(i ? "," : "");
		print(elements[i]);
	}
	printf("]");
}

template <class T> void print_alternative(const T &value)
{
	printf(std::is_empty_v<T> ? R"("%s")" : R"({"%s":)", name_of<T>);
	if constexpr (!std::is_empty_v<T>) {
		print(value);
		printf("}");
	}
}

template <class T> void print_container(const T &value)
{
	using Element = typename T::value_type;

	if constexpr (!is_array<T>)
		printf(R"({"size":%zu})", value.size());
	else if constexpr (std::is_same_v<Element, char> || std::is_same_v<Element, wchar_t> ||
			   std::is_same_v<Element, char16_t>)
		print_text(value);
	else
		print_elements(value);
}

template <class T> void print(const T &value)
{
	if constexpr (std::is_same_v<T, bool>) {
		printf(value ? "true" : "false");
	} else if constexpr (std::is_floating_point_v<T>) {
		printf("%.3f", (double)value);
	} else if constexpr (std::is_integral_v<T>) {
		printf(std::is_signed_v<T> ? "%ld" : "%lu", (long)value);
	} else if constexpr (std::is_empty_v<T> && !is_tuple<T>) {
		printf("{}");
	} else if constexpr (is_container<T>) {
		print_container(value);
	} else if constexpr (has_optional<T>) {
		value ? print_alternative(*value) : (void)printf("null");
	} else if constexpr (is_optional<T>) {
		value ? print(*value) : (void)printf("null");
	} else if constexpr (is_variant<T>) {
		std::visit([](const auto &held) { print_alternative(held); }, value);
	} else if constexpr (is_duration<T>) {
		printf(R"("%.15g%s")", (double)value.count(), name_of<typename T::period>);
	} else if constexpr (is_tuple<T>) {
		int count = 0;

		std::apply(
			[&](const auto &...all) {
				((printf(count++ ? "," : "["), print(all)), ...);
			},
			value);
		printf("]");
	} else {
		value.print_members();
	}
}

template <class T> inline void touch(const T &value)
{
	if constexpr (std::is_arithmetic_v<T>) {
		sink = (long)value;
	} else if constexpr (is_container<T>) {
		sink = (long)value.size();
	} else if constexpr (is_optional<T>) {
		if (value)
			touch(*value);
	} else if constexpr (is_variant<T>) {
		sink = (long)value.index();
	} else if constexpr (is_duration<T>) {
		touch(value.count());
	} else if constexpr (is_tuple<T>) {
		touch(std::get<0>(value));
	}
}

// The elements of a view, which are never freed.
template <class T> const T *held(std::vector<T> elements)
{
	auto *copy = new std::vector<T>(std::move(elements));

	escape(copy);
	return copy->data();
}

// A container whose start has moved on, and whose elements may lie in several blocks.
template <class T> std::deque<T> worn(size_t count, size_t dropped)
{
	std::deque<T> all(count + dropped);

	while (dropped--)
		all.pop_front();
	return all;
}

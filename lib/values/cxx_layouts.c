// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_layouts.h"

#include "base/text.h"
#include "dwarf/class_info.h"

#define STRINGS "basic_string basic_string_view"

/*
 * A member is given by each path that it has had, libstdc++'s first. The first row whose members
 * are all there applies.
 */
static const struct cxx_layout {
	const char *names;
	enum cxx_kind kind;
	const char *members[MAX_LAYOUT_MEMBERS];
} layouts[] = {
	{ "basic_string", CXX_COUNTED, { "_M_dataplus._M_p", "_M_string_length" } },
	{ "basic_string",
	  CXX_SHORT_STRING,
	  { "__rep_.__l.__data_ __r_.__value_.__l.__data_",
	    "__rep_.__l.__size_ __r_.__value_.__l.__size_",
	    "__rep_.__s.__data_ __r_.__value_.__s.__data_",
	    "__rep_.__s.__size_ __r_.__value_.__s.__size_" } },
	{ "basic_string_view", CXX_COUNTED, { "_M_str __data_ __data", "_M_len __size_ __size" } },
	{ "span",
	  CXX_COUNTED,
	  { "_M_ptr __data_ __data", "_M_extent._M_extent_value __size_ __size" } },
	{ "span", CXX_FIXED_SPAN, { "_M_ptr __data_ __data" } },
	{ "initializer_list", CXX_COUNTED, { "_M_array __begin_", "_M_len __size_" } },
	{ "vector",
	  CXX_RANGE_OF_BITS,
	  { "_M_impl._M_start._M_p", "_M_impl._M_finish._M_p", "_M_impl._M_finish._M_offset" } },
	{ "vector", CXX_COUNTED_BITS, { "__begin_", "__size_" } },
	{ "vector", CXX_RANGE, { "_M_impl._M_start __begin_", "_M_impl._M_finish __end_" } },
	{ "array", CXX_ARRAY, { "_M_elems __elems_" } },
	{ "map multimap set multiset",
	  CXX_SIZED,
	  { "_M_t._M_impl._M_node_count __tree_.__size_ __tree_.__pair3_.__value_" } },
	{ "unordered_map unordered_multimap unordered_set unordered_multiset",
	  CXX_SIZED,
	  { "_M_h._M_element_count __table_.__size_ __table_.__p2_.__value_" } },
	{ "list", CXX_SIZED, { "_M_impl._M_node._M_size __size_ __size_alloc_.__value_" } },
	{ "deque",
	  CXX_DEQUE,
	  { "_M_impl._M_start._M_cur", "_M_impl._M_start._M_last", "_M_impl._M_start._M_node",
	    "_M_impl._M_finish._M_cur", "_M_impl._M_finish._M_first",
	    "_M_impl._M_finish._M_node" } },
	{ "deque", CXX_SIZED, { "__size_.__value_ __size_" } },
	{ "stack queue priority_queue", CXX_ADAPTOR, { "c" } },
	{ "atomic", CXX_WRAPPER, { "_M_i _M_base._M_i _M_b._M_p _M_fp __a_.__a_value" } },
	{ "path", CXX_WRAPPER, { "_M_pathname __pn_" } },
	{ "time_point", CXX_WRAPPER, { "__d __d_" } },
	{ "reference_wrapper", CXX_WRAPPER, { "_M_data __f_" } },
	{ "__normal_iterator __wrap_iter", CXX_WRAPPER, { "_M_current __i_ __i" } },
	{ "coroutine_handle", CXX_WRAPPER, { "_M_fr_ptr __handle_" } },
	{ "optional",
	  CXX_OPTIONAL,
	  { "_M_payload._M_engaged __engaged_", "_M_payload._M_payload._M_value __val_" } },
	{ "variant",
	  CXX_VARIANT,
	  { "_M_index __impl_.__index __impl.__index", "_M_u __impl_.__data __impl.__data" } },
	{ "unique_ptr", CXX_SMART_POINTER, { "_M_t._M_t __ptr_.__value_ __ptr_" } },
	{ "shared_ptr", CXX_SMART_POINTER, { "_M_ptr __ptr_" } },
	{ "function", CXX_FUNCTION, { "_M_manager __f_.__f_" } },
	{ "pair", CXX_PAIR, { "first", "second" } },
	{ "tuple", CXX_TUPLE, { NULL } },
	{ "duration", CXX_DURATION, { "__r __rep_" } },
};

bool cxx_is_named(const struct type *type, const char *names)
{
	const char *name = class_name(type);
	AUTO(free) char *stem = string_slice(name, strcspn(name, "<"));

	return *stem && text_in_list(stem, names);
}

bool cxx_find_member(const struct type *type, const char *paths, struct member *out)
{
	while (*paths) {
		size_t length = strcspn(paths, " ");
		AUTO(free) char *path = string_slice(paths, length);

		if (type_member_at(type, path, out))
			return true;
		paths += length + !!paths[length];
	}
	return false;
}

static bool has_layout(const struct cxx_layout *layout, struct cxx_object *object)
{
	for (size_t i = 0; i < MAX_LAYOUT_MEMBERS && layout->members[i]; i++) {
		if (!cxx_find_member(object->whole.type, layout->members[i], &object->members[i]))
			return false;
	}
	object->kind = layout->kind;
	object->is_string = cxx_is_named(object->whole.type, STRINGS);
	return true;
}

static bool find_layout(const struct lvalue *value, struct cxx_object *out)
{
	const struct type *type =
		value->type->is_reference ? type_target(value->type) : value->type;

	if (type->kind != TYPE_STRUCT)
		return false;

	const char *name = class_name(type);
	AUTO(free) char *stem = string_slice(name, strcspn(name, "<"));

	for (size_t i = 0; i < COUNT_OF(layouts) && *stem; i++) {
		if (!text_in_list(stem, layouts[i].names))
			continue;
		out->whole = value->type->is_reference ? lvalue_pointee(value, 0, type) : *value;
		out->whole.type = class_definition(type);
		if (has_layout(&layouts[i], out))
			return true;
	}
	return false;
}

bool cxx_recognise(const struct lvalue *value, struct cxx_object *out)
{
	if (!find_layout(value, out))
		return false;
	if (out->kind != CXX_ADAPTOR)
		return true;

	struct lvalue container = cxx_member(out, 0);

	return find_layout(&container, out) && out->kind != CXX_ADAPTOR;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/rust_layouts.h"

#include "base/text.h"

#define BOX "alloc::boxed::Box<"

/* A type that stands for one of its members. */
static const struct {
	const char *prefix; /* of its name */
	const char *path;
	const char *inner_prefix; /* of the name of that member's type */
} wrappers[] = {
	{ "String", "vec", "Vec<u8," },
	{ "PathBuf", "inner.inner.inner", "Vec<u8," },
	{ "OsString", "inner.inner", "Vec<u8," },
	{ "UnsafeCell<", "value", "" },
	{ "Cell<", "value", "UnsafeCell<" },
	{ "RefCell<", "value", "UnsafeCell<" },
	{ "Mutex<", "data", "UnsafeCell<" },
	{ "RwLock<", "data", "UnsafeCell<" },
	{ "Atomic", "v", "UnsafeCell<" },
	{ "Pin<", "pointer", "" },
	{ "Pin<", "__pointer", "" },
	{ "NonNull<", "pointer", "*const " },
};

/* A pointer that keeps what it points to alive. Its name goes on with that of the pointee. */
static const struct owner {
	const char *prefix;
	const char *pointer; /* the path to the raw pointer; NULL if it is one itself */
	const char *held;    /* the member after the reference counts, or NULL */
} owners[] = {
	{ "&mut ", NULL, NULL },
	{ "&", NULL, NULL },
	{ BOX, NULL, NULL },
	{ "Rc<", "ptr.pointer", "value" },
	{ "Arc<", "ptr.pointer", "data" },
};

/* Besides slices, the unsized types whose length counts bytes. */
static const struct {
	const char *name;
	bool has_terminator;
} texts[] = {
	{ "str", false },
	{ "std::path::Path", false },
	{ "std::ffi::os_str::OsStr", false },
	{ "core::ffi::c_str::CStr", true },
};

static bool is_named(const struct type *type, const char *prefix)
{
	return type->is_rust && text_starts(type->name ?: "", prefix);
}

bool rust_layouts_member(const struct lvalue *value, const char *prefix, const char *path,
			 struct lvalue *out)
{
	struct member member;

	if (!is_named(value->type, prefix) || !type_member_at(value->type, path, &member))
		return false;
	*out = lvalue_member(value, &member);
	return true;
}

bool rust_layouts_is_tuple(const struct type *type)
{
	return type->is_rust && type->kind == TYPE_STRUCT && type->count &&
	       text_equal(type->members[0].name ?: "", "__0");
}

/* Gives its raw pointer, which is a struct if it is fat. */
static const struct owner *find_owner(const struct lvalue *value, struct lvalue *pointer)
{
	for (const struct owner *owner = owners; owner < owners + COUNT_OF(owners); owner++) {
		if (owner->pointer) {
			if (rust_layouts_member(value, owner->prefix, owner->pointer, pointer))
				return owner;
		} else if (is_named(value->type, owner->prefix)) {
			*pointer = *value;
			return owner;
		}
	}
	return NULL;
}

static bool follow(const struct owner *owner, const struct lvalue *pointer, struct lvalue *out)
{
	if (pointer->type->kind != TYPE_POINTER)
		return false;

	struct lvalue block = lvalue_pointee(pointer, 0, type_target(pointer->type));
	struct member strong;

	if (!owner->held) {
		*out = block;
		return true;
	}
	return type_member(block.type, "strong", &strong) &&
	       rust_layouts_member(&block, "", owner->held, out);
}

static bool follow_owner(const struct lvalue *value, struct lvalue *out)
{
	struct lvalue pointer;
	const struct owner *owner = find_owner(value, &pointer);

	return owner && follow(owner, &pointer, out);
}

bool rust_layouts_pointee(const struct lvalue *value, struct lvalue *out)
{
	struct lvalue pointer;

	if (rust_layouts_member(value, "NonNull<", "pointer", &pointer))
		return follow(&(struct owner){ 0 }, &pointer, out);
	return follow_owner(value, out);
}

static bool is_same_name(const char *spelt, const char *name)
{
	return text_starts(spelt, name) && strchr(",>", spelt[strlen(name)]);
}

bool rust_layouts_unwrap(const struct lvalue *value, struct lvalue *out)
{
	const struct type *type = value->type;

	if (rust_layouts_is_tuple(type) && type->count == 1 && !is_named(type, "(")) {
		*out = lvalue_member(value, type->members);
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
		const char *prefix = wrappers[i].prefix;

		if (rust_layouts_member(value, prefix, wrappers[i].path, out) &&
		    text_starts(out->type->name ?: "", wrappers[i].inner_prefix) &&
		    (strchr(prefix, '<') || out->type->size == type->size))
			return true;
	}
	return follow_owner(value, out);
}

/* A type may own itself, as in struct Link(Box<Link>). */
struct lvalue rust_layouts_innermost(const struct lvalue *value)
{
	struct lvalue outer = *value, inner;

	for (int i = 0; i < 4 * MAX_LOADS && rust_layouts_unwrap(&outer, &inner); i++)
		outer = inner;
	return outer;
}

static bool is_byte(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->size == 1 && !type->is_signed;
}

/* Since Rust 1.82 the buffer has no type, and only the template argument tells the element's. */
static bool find_vec(const struct lvalue *value, struct rust_run *out)
{
	struct lvalue pointer;

	if ((!rust_layouts_member(value, "Vec<", "buf.inner.ptr.pointer.pointer", &pointer) &&
	     !rust_layouts_member(value, "Vec<", "buf.ptr.pointer.pointer", &pointer)) ||
	    !rust_layouts_member(value, "Vec<", "len", &out->length) ||
	    pointer.type->kind != TYPE_POINTER)
		return false;

	const struct type *element = type_argument(value->type, 0);

	if (!element)
		return false;
	out->first = lvalue_pointee(&pointer, 0, element);
	out->is_text = is_byte(element);
	return true;
}

/* The debug information gives a slice the type of its element. */
static bool find_fat_pointer(const struct lvalue *value, struct rust_run *out)
{
	struct lvalue fat, pointer;
	const struct owner *owner = find_owner(value, &fat);

	if (!owner || !rust_layouts_member(&fat, "", "data_ptr", &pointer) ||
	    !rust_layouts_member(&fat, "", "length", &out->length) ||
	    !follow(owner, &pointer, &out->first))
		return false;

	const char *pointee = value->type->name + strlen(owner->prefix);

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (is_same_name(pointee, texts[i].name)) {
			out->has_terminator = texts[i].has_terminator;
			return out->is_text = true;
		}
	}
	out->is_text = is_byte(out->first.type);
	return *pointee == '[';
}

bool rust_layouts_run(const struct lvalue *value, struct rust_run *out)
{
	struct lvalue inner = rust_layouts_innermost(value), bytes;

	out->has_terminator = rust_layouts_member(&inner, "CString", "inner", &bytes) &&
			      is_named(bytes.type, BOX "[u8]");
	return (find_vec(&inner, out) ||
		find_fat_pointer(out->has_terminator ? &bytes : &inner, out)) &&
	       out->length.type->kind == TYPE_INTEGER && out->length.type->size == WORD;
}

/* The vtable of an unsized struct is that of its last field, which is no name for the whole. */
bool rust_layouts_object(const struct lvalue *value, struct rust_object *out)
{
	struct lvalue inner = rust_layouts_innermost(value), fat;
	const struct owner *owner = find_owner(&inner, &fat);

	if (!owner)
		return false;

	const char *pointee = inner.type->name + strlen(owner->prefix);

	pointee += *pointee == '(';
	if (!text_starts(pointee, "dyn ") ||
	    !rust_layouts_member(&fat, "", "vtable", &out->vtable) ||
	    !rust_layouts_member(&fat, "", "pointer", &out->pointer))
		return false;
	out->trait = pointee + strlen("dyn ");
	if (owner->held)
		out->pointer.type = NULL;
	return out->vtable.type->kind == TYPE_POINTER && out->vtable.type->is_from_file;
}

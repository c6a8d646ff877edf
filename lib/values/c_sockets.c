// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/c_sockets.h"

#include <arpa/inet.h>
#include <sys/param.h>
#include <sys/un.h>

#include "base/text.h"
#include "values/annotation.h"
#include "values/c_constants.h"
#include "values/decode.h"

union any_address {
	sa_family_t family;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_un un;
};

bool c_sockets_is_address(const struct type *type)
{
	return type->kind == TYPE_STRUCT && text_equal(type->name ?: "", "sockaddr");
}

/* The first `size` bytes, and no more, since the memory may end after them. */
static const char *read_address(const struct fetched *fetched, const struct decoder *decoder,
				size_t size, struct arena *arena, union any_address *out)
{
	struct decoder bytes = *decoder->parts.items;
	struct value text = { 0 };

	bytes.limit = size;

	const char *reason = decode_text(fetched, &bytes, arena, &text);

	if (reason || text.text.length < size)
		return reason ?: BAD_POINTER;
	memcpy(out, text.text.bytes, size);
	return NULL;
}

static void add_internet(struct buffer *out, const union any_address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->family == AF_INET)
		return buffer_format(out, "%s:%u",
				     inet_ntop(AF_INET, &address->in.sin_addr, host, sizeof(host)),
				     ntohs(address->in.sin_port));
	buffer_format(out, "[%s", inet_ntop(AF_INET6, &address->in6.sin6_addr, host, sizeof(host)));
	if (address->in6.sin6_scope_id)
		buffer_format(out, "%%%u", address->in6.sin6_scope_id);
	buffer_format(out, "]:%u", ntohs(address->in6.sin6_port));
}

/* A path is a string. An abstract name begins with a zero byte, and takes all of the length. */
static void set_path(struct value *out, const union any_address *address, size_t size,
		     struct arena *arena)
{
	const char *path = address->un.sun_path;
	size_t length = size - offsetof(struct sockaddr_un, sun_path);

	out->kind = VALUE_STRING;
	out->text.length = *path ? strnlen(path, length) : length;
	out->text.bytes = arena_copy(arena, path, out->text.length);
}

static size_t size_of(sa_family_t family, unsigned __int128 length)
{
	size_t size = family == AF_INET	   ? sizeof(struct sockaddr_in)
		      : family == AF_INET6 ? sizeof(struct sockaddr_in6)
					   : 0;

	if (family == AF_UNIX)
		return MIN(length, sizeof(struct sockaddr_un));
	return size && size <= length ? size : sizeof(family);
}

/* Any other, and one that is too short, is shown by its family. */
static const char *decode_address(const struct fetched *fetched, const struct decoder *decoder,
				  struct arena *arena, struct value *out)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	union any_address address;
	unsigned __int128 length = UP_TO_ZERO;
	const char *reason = decode_length(fetched, decoder, &length);

	memset(&address, 0, sizeof(address));
	if (reason || length < sizeof(address.family))
		return reason ?: decoder->custom.data;
	if ((reason = read_address(fetched, decoder, sizeof(address.family), arena, &address)))
		return reason;

	size_t size = size_of(address.family, length);

	if ((reason = read_address(fetched, decoder, size, arena, &address)))
		return reason;
	if (size == sizeof(address.family)) {
		c_constants_add_name(&text, c_constants_type("address_family_t"), address.family);
	} else if (address.family != AF_UNIX) {
		add_internet(&text, &address);
	} else if (!*address.un.sun_path && length == UP_TO_ZERO) {
		return "its length is not known";
	} else {
		set_path(out, &address, size, arena);
		return NULL;
	}
	annotation_set_name(out, &text, arena);
	return NULL;
}

struct decoder c_sockets_compile(struct value_walk *walk, const struct lvalue *address,
				 const struct decoder *length)
{
	struct compiler *compiler = walk->compiler;
	struct decoder all =
		compile_constant(compiler, (struct value){ .kind = VALUE_UNSIGNED,
							   .integer = sizeof(union any_address) });
	struct decoder bytes = { DECODER_TEXT, .count = compile_copy(compiler, &all, sizeof(all)) };

	walk->scalars_left--;
	if (!compile_spans(walk, address, 0, sizeof(union any_address), &bytes.bytes))
		return decoder_missing(walk->reason);

	/* A call that has no address to give sets the length to 0. */
	struct decoder decoder = annotation_wrap(compiler, bytes, decode_address,
						 compiler->entry ? decoder_absent : "too short");

	decoder.count = length;
	return decoder;
}

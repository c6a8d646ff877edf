// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/import_resolver.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "process/loader_wait.h"

static bool load(struct import_resolver *resolver, struct error *err)
{
	struct target *target = resolver->target;

	if (!resolver->is_past_loader && !loader_wait_for_libraries(target, resolver->files, err))
		return false;
	mapped_files_list(resolver->files, target->program, &resolver->loaded);
	vector_each(loaded, &resolver->loaded)
		loaded->binary->is_offline |= !loaded->is_executable && !resolver->may_download;
	return true;
}

/* The function in a library that a GOT entry points to. Its binary is NULL if there is none yet. */
static struct definition read_slot(const struct import_resolver *resolver,
				   const struct loaded *home, uint64_t slot_vaddr)
{
	uint64_t address;

	if (!proc_read_memory(resolver->target->program, home->bias + slot_vaddr, &address,
			      sizeof(address)))
		return (struct definition){ 0 };
	vector_each(loaded, &resolver->loaded) {
		if (!loaded->is_executable && range_has(loaded->addresses, address))
			return (struct definition){ loaded->binary, address - loaded->bias };
	}
	return (struct definition){ 0 };
}

/* A library that calls its own IFUNC has a GOT entry with the resolver's choice. */
static struct definition find_choice(const struct import_resolver *resolver,
				     const struct loaded *library, uint64_t resolver_vaddr)
{
	struct imports imports = imports_all(library->binary);

	vector_each(import, &imports) {
		if (import->resolver_vaddr == resolver_vaddr)
			return read_slot(resolver, library, import->slot_vaddr);
	}
	return (struct definition){ 0 };
}

/* Which of several definitions wins is up to the search order and the versions, so all count. */
static void find_by_name(const struct import_resolver *resolver, const char *name,
			 definition_vector *out)
{
	vector_each(loaded, &resolver->loaded) {
		if (loaded->is_executable || loaded->binary == resolver->files->vdso)
			continue;

		struct symbols symbols = symbols_all(loaded->binary);

		vector_each(symbol, &symbols) {
			struct definition plain = { loaded->binary, symbol->vaddr };

			if (!symbol->is_local && text_equal(symbol->raw, name))
				vector_push(out, symbol->is_ifunc ? find_choice(resolver, loaded,
										plain.vaddr)
								  : plain);
		}
	}
}

static void find_all(const struct import_resolver *resolver, const struct binary *importer,
		     const struct import *import, definition_vector *out)
{
	vector_each(loaded, &resolver->loaded) {
		if (loaded->binary != importer || !loaded->is_executable)
			continue;

		struct definition bound = read_slot(resolver, loaded, import->slot_vaddr);

		if (bound.binary)
			vector_push(out, bound);
		else
			find_by_name(resolver, import->raw, out);
		return;
	}
}

static bool find(struct import_lookup *lookup, struct binary *importer, const struct import *import,
		 definition_vector *out, struct error *err)
{
	struct import_resolver *resolver = (struct import_resolver *)lookup;

	if (!resolver->loaded.count && !load(resolver, err))
		return false;
	find_all(resolver, importer, import, out);
	vector_each(definition, out) {
		if (!definition->binary || definition->binary == resolver->files->vdso)
			out->count = 0;
	}
	return true;
}

struct import_resolver import_resolver_of(struct target *target, struct mapped_files *files,
					  bool may_download)
{
	return (struct import_resolver){ { find }, target, files, .may_download = may_download };
}

void import_resolver_free(struct import_resolver *resolver)
{
	vector_free(&resolver->loaded);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/import_resolver.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "process/loader_wait.h"

static bool load(struct bindings *bindings, struct error *err)
{
	struct target *target = bindings->target;

	if (!bindings->is_past_loader && !loading_finish(target, bindings->files, err))
		return false;
	files_list(bindings->files, target->program, &bindings->loaded);
	vector_each(loaded, &bindings->loaded)
		loaded->binary->is_offline |= !loaded->is_executable && !bindings->may_download;
	return true;
}

/* The function in a library that a GOT entry points to. Its binary is NULL if there is none yet. */
static struct definition read_slot(const struct bindings *bindings, const struct loaded *home,
				   uint64_t slot_vaddr)
{
	uint64_t address;

	if (!proc_read_memory(bindings->target->program, home->bias + slot_vaddr, &address,
			      sizeof(address)))
		return (struct definition){ 0 };
	vector_each(loaded, &bindings->loaded) {
		if (!loaded->is_executable && range_has(loaded->addresses, address))
			return (struct definition){ loaded->binary, address - loaded->bias };
	}
	return (struct definition){ 0 };
}

/* A library that calls its own IFUNC has a GOT entry with the resolver's choice. */
static struct definition find_choice(const struct bindings *bindings, const struct loaded *library,
				     uint64_t resolver_vaddr)
{
	struct imports imports = imports_all(library->binary);

	vector_each(import, &imports) {
		if (import->resolver_vaddr == resolver_vaddr)
			return read_slot(bindings, library, import->slot_vaddr);
	}
	return (struct definition){ 0 };
}

/* Which of several definitions wins is up to the search order and the versions, so all count. */
static void find_by_name(const struct bindings *bindings, const char *name, definition_vector *out)
{
	vector_each(loaded, &bindings->loaded) {
		if (loaded->is_executable || loaded->binary == bindings->files->vdso)
			continue;

		struct symbols symbols = symbols_all(loaded->binary);

		vector_each(symbol, &symbols) {
			struct definition plain = { loaded->binary, symbol->vaddr };

			if (!symbol->is_local && text_equal(symbol->raw, name))
				vector_push(out, symbol->is_ifunc ? find_choice(bindings, loaded,
										plain.vaddr)
								  : plain);
		}
	}
}

static void find_all(const struct bindings *bindings, const struct binary *importer,
		     const struct import *import, definition_vector *out)
{
	vector_each(loaded, &bindings->loaded) {
		if (loaded->binary != importer || !loaded->is_executable)
			continue;

		struct definition bound = read_slot(bindings, loaded, import->slot_vaddr);

		if (bound.binary)
			vector_push(out, bound);
		else
			find_by_name(bindings, import->raw, out);
		return;
	}
}

static bool find(struct binder *binder, struct binary *importer, const struct import *import,
		 definition_vector *out, struct error *err)
{
	struct bindings *bindings = (struct bindings *)binder;

	if (!bindings->loaded.count && !load(bindings, err))
		return false;
	find_all(bindings, importer, import, out);
	vector_each(definition, out) {
		if (!definition->binary || definition->binary == bindings->files->vdso)
			out->count = 0;
	}
	return true;
}

struct bindings bindings_of(struct target *target, struct files *files, bool may_download)
{
	return (struct bindings){ { find }, target, files, .may_download = may_download };
}

void bindings_free(struct bindings *bindings)
{
	vector_free(&bindings->loaded);
}

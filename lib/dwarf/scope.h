// SPDX-License-Identifier: GPL-2.0-or-later
/* The variables at one place in a program, with their types and where they are just then. */
#pragma once

#include "arch/convention.h"
#include "binary/symbols.h"
#include "dwarf/type.h"

struct variable {
	const char *name; /* lasts as long as the binary */
	const struct type *type;
	struct location location;
	bool is_parameter;
	bool is_unset;	  /* the program has not come to its declaration */
	bool is_by_entry; /* a result whose address is in a register at the entry, not the return */
};

typedef VECTOR(struct variable) variable_vector;

struct scope {
	struct binary *binary;
	uint64_t vaddr;
	bool is_entry;		   /* of a function, so that the calling convention holds */
	bool has_no_exit;	   /* it will not be seen to return */
	bool is_known;		   /* there is information, and so no results means void */
	bool is_variadic;	   /* further arguments may follow the parameters */
	variable_vector variables; /* parameters first, in order */
	variable_vector results;   /* where they are at a return instruction */
};

/* The moment at which a statement, an inlined call or an instruction begins. */
struct statement {
	uint64_t vaddr;
	uint32_t view;	      /* which of the statements at that address */
	unsigned line;	      /* 0 if it is not known */
	const void *instance; /* the inlined instance that the line is in, or else that begins; or
				 NULL */
	const char
		*twin; /* of several functions folded into one, that which has the line; or NULL */
	unsigned repeats; /* other places where it seems to begin too, as in an unrolled loop */
};

/*
 * Of the function that begins at `vaddr`. Where several were folded into one, `name` says which, as
 * symbol_name() has it; with NULL any will do. Without information the scope is empty.
 */
struct scope scope_of_function(struct binary *binary, uint64_t vaddr, const char *name);
struct scope scope_at_point(struct binary *binary, struct statement point);

/* Here nothing is known to be set, so every variable is marked as unset. */
struct scope scope_at_instruction(struct binary *binary, uint64_t vaddr);

/* Whether debug information shows two symbols of one address to be different functions. */
bool scope_are_twins(struct binary *binary, struct symbol *one, struct symbol *other);

/* The name of the .dwo file for the code at `vaddr`, if it cannot be found; else NULL. */
const char *scope_missing_file(struct binary *binary, uint64_t vaddr);

/* Gives the variables and results the places of the convention. Returns how many have one. */
size_t scope_place(struct scope *scope, enum convention convention);

/* Whether some variable is in this register, or found through it. */
bool scope_uses_register(const struct scope *scope, int reg);

/* Adds a variable, and names it if it has no name, or one that is taken. */
struct variable *scope_add(struct scope *scope, variable_vector *to, const char *name,
			   const struct type *type);

/* A global of the scope's file. One that is only in a symbol table is untyped. */
bool scope_find_global(const struct scope *scope, const char *name, struct variable *out);

static inline void scope_free(struct scope *scope)
{
	vector_free(&scope->variables);
	vector_free(&scope->results);
}

#define scope_free_by_scope scope_free

/*
 * Where the address of a large argument comes on the stack, LLVM may describe the value as being
 * there. This drops such a location. `caller_stack` is the CFA. Rust passes the address of every
 * large aggregate, but its extern "C" functions are not marked, so `may_be_rust_abi` is a doubt.
 */
void variable_doubt_reference(struct variable *parameter, struct operand caller_stack,
			      bool may_be_rust_abi);

/* LLVM may give the constant of one member, without saying which, as that of a whole struct. */
void variable_doubt_constant(struct variable *variable, const char *producer);

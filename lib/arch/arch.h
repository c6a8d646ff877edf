// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the rest of utrace needs to know about the processor. Each processor has a subfolder,
 * which defines the arch_ functions. Registers have their DWARF numbers.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	NO_REGISTER = -1,
	MAX_INSTRUCTION_SIZE = 15
};

/* Only for a general register. */
#define REGISTER_BIT(reg) ((uint64_t)1 << (reg))

/* The SIMD registers have numbers of utrace's own, each of which stands for eight bytes. */
enum {
	MAX_FLOAT_REGISTERS = 32,
	FLOAT_LOW = 40,				      /* + n: the first bytes of register n */
	FLOAT_HIGH = FLOAT_LOW + MAX_FLOAT_REGISTERS, /* + n: the next */
	FLOAT_END = FLOAT_HIGH + MAX_FLOAT_REGISTERS,
	FLOAT_ARGUMENT_COUNT = 8, /* in C, from the first on */
};

static inline bool register_is_float(int reg)
{
	return reg >= FLOAT_LOW && reg < FLOAT_END;
}

struct arch {
	const char *name;
	unsigned elf_machine;
	int stack_register;
	int frame_register;
	int link_register; /* NO_REGISTER where a call pushes the return address */
	int flags_register;
	int pc_register;
	int goroutine_register;
	int result_register;
	int call_push; /* the bytes that a call pushes */
	int argument_count;
	int argument_registers[8];
	unsigned first_float_number; /* in DWARF */
	unsigned float_count;
	int instruction_size; /* 0 if they differ */
	/* Of a word that runs into a missing page, the kernel reads only the first byte. */
	bool tears_words;
	/* Relocation types. */
	unsigned jump_slot, global_data, indirect_relative;
	unsigned tls_offset, tls_module, tls_descriptor;
};

extern const struct arch arch;

/* In C. */
static inline bool register_is_argument(int reg)
{
	for (int i = 0; i < arch.argument_count; i++) {
		if (reg == arch.argument_registers[i])
			return true;
	}
	return reg >= FLOAT_LOW && reg < FLOAT_LOW + FLOAT_ARGUMENT_COUNT;
}

/* As uprobe_events spells it, without the %. */
const char *arch_register_name(int reg);

/* Whether this processor has arm64's BTI, which a file may ask for. */
bool arch_checks_branch_targets(void);

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_RETURN,
	FLOW_SYSTEM, /* enters the kernel, which may resume at the next instruction */
	FLOW_STOP,   /* faults for good */
};

/* What the kernel does with a uprobe on an instruction. */
enum uprobe_cost {
	UPROBE_EMULATED,
	UPROBE_STEPPED, /* several times dearer */
	UPROBE_REFUSED, /* the kernel rejects it, or gets it wrong */
};

/* When a branch is taken, in terms of one register. Zeroed, it means always. */
struct branch_condition {
	uint16_t code; /* known only to the processor's subfolder */
	int8_t reg;
	bool is_negated;
};

bool arch_condition_holds(struct branch_condition condition, uint64_t register_value);

/* Load-linked and store-conditional: the store fails if even a trap has come between them. */
enum exclusive {
	EXCLUSIVE_NOT,
	EXCLUSIVE_LOAD,
	EXCLUSIVE_STORE,
};

enum {
	UNKNOWN_DATA_SIZE = UINT8_MAX
};

struct instruction {
	uint64_t vaddr;
	uint64_t target; /* of a direct call, jump or branch */
	struct branch_condition condition;
	uint8_t length;
	uint8_t flow;	     /* enum flow */
	uint8_t uprobe_cost; /* enum uprobe_cost */
	bool is_unpatchable; /* by any engine, because of the code around it */
	bool is_indirect : 1;
	bool is_nop : 1;
	/* These two save asking arch_effects(), and are false where only that could tell. */
	bool keeps_stack : 1;
	bool names_no_address : 1; /* without a base register */
	uint8_t exclusive;	   /* enum exclusive */
	uint8_t data_size;	   /* of what it reads from among the instructions, or 0 */
	int32_t data_distance;
	const char *refusal; /* if refused or unpatchable: what kind of instruction it is */
};

/* `code` holds the `size` bytes that are at `vaddr`. False if they are not an instruction. */
bool arch_decode(const uint8_t *code, size_t size, uint64_t vaddr, struct instruction *out);

/* reg + offset, or with NO_REGISTER the address `offset` in the file. */
struct operand {
	int reg;
	int64_t offset;
	bool is_memory;	 /* the value is loaded from there */
	bool is_indexed; /* another register is added, so the address is not known */
};

enum link_use {
	LINK_UNUSED,
	LINK_SIGNED, /* or checked; the address stays the same */
	LINK_SAVED,  /* on the stack */
	LINK_RESTORED,
	LINK_READ,
};

/* What an instruction does besides going on; dearer to work out than arch_decode. */
struct effects {
	uint64_t written;     /* REGISTER_BITs; the stack register only if stack_change is no use */
	int64_t stack_change; /* added to the stack register */
	bool may_fault;
	bool reads_memory, writes_memory;
	unsigned memory_size; /* at `address` */
	bool writes_floats;   /* it may change a SIMD register */
	bool has_address;
	struct operand address; /* the memory that it names, or the address that it computes */
	struct operand target;	/* of an indirect call or jump; of a return through a register */
	bool is_page;		/* the address lacks its low bits, which its users add */
	bool is_constant;	/* the address is an immediate, and may be any number */
	enum link_use link_use;
	int64_t link_offset; /* from the stack pointer before the instruction */
};

void arch_effects(const uint8_t *code, const struct instruction *instruction, struct effects *out);

/*
 * Whether the indirect jump that ends a run of `count` instructions goes through a jump table.
 * `code` holds the bytes of the first and all after it.
 */
bool arch_is_switch(const uint8_t *code, const struct instruction *run, size_t count);

typedef void arch_reference_fn(void *context, uint64_t from, uint64_t to, bool is_jump);

struct scan {
	arch_reference_fn *found;
	void *context;
	uint64_t pages[32]; /* zeroed at first: what each register was last given of an address */
};

/*
 * Reports all that could be a long call, a long jump or a use of a GOT entry, beginning in the
 * first `size` bytes. SCAN_SLACK more bytes must be readable.
 */
void arch_scan(struct scan *scan, const uint8_t *code, size_t size, uint64_t vaddr);

/* Where these bytes would jump to, if they are a jump too short for arch_scan; otherwise 0. */
uint64_t arch_short_jump_target(const uint8_t code[2], uint64_t vaddr);

/* If `code` is a PLT entry, the address of the GOT entry that it jumps through; otherwise 0. */
uint64_t arch_stub_slot(const uint8_t *code, size_t size, uint64_t vaddr);

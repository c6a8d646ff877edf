// SPDX-License-Identifier: GPL-2.0-or-later
/* Plans a function of this program for made-up engines. Nothing is armed. */
#include <fcntl.h>

#include "base/text.h"
#include "binary/symbols.h"
#include "engine/uprobe/uprobe_capabilities.h"
#include "plan/plan.h"

/* After them, since cmocka has a fail() of its own. */
#include "unit.h"

/* The same text suits every processor. */
__asm__(".pushsection .text\n"
	".balign 256\n"
	".fill 256, 1, 0\n"
	".type subject, %function\n"
	"subject: nop; nop; nop; ret\n"
	".size subject, . - subject\n"
	".fill 256, 1, 0\n"
	".popsection");

static struct binary *self;
static uint64_t subject_vaddr;
static struct plan plan;

static void ignore(struct reporter *reporter, enum report_level level, const char *text)
{
	(void)reporter, (void)level, (void)text;
}

static bool go_on(struct reporter *reporter, const char *task, size_t done, size_t total)
{
	(void)reporter, (void)task, (void)done, (void)total;
	return true;
}

static void open_self(void)
{
	struct error err;

	assert_true(binary_open(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), "self", &self, &err));

	struct symbols symbols = symbols_all(self);

	vector_each(symbol, &symbols) {
		if (text_equal(symbol->raw, "subject"))
			subject_vaddr = symbol->vaddr;
	}
}

/* Returns the site at the entry, which lasts until the next call; or NULL. */
static const struct site *plan_subject(const struct capabilities *capabilities, const char *value,
				       const char *condition)
{
	static struct reporter reporter = { ignore, go_on };
	const struct value_options values = {
		.expressions = { .items = &value, .count = !!value },
		.conditions = { .items = &condition, .count = !!condition },
		.string_limit = 256,
	};
	struct plan_options options = { .capabilities = capabilities,
					.wants_returns = true,
					.returns = RETURNS_URETPROBE,
					.max_functions = 1,
					.values = &values };
	AUTO(vector_free) match_vector matches = { 0 };
	struct error err;

	if (!self)
		open_self();
	vector_push(&matches, { MATCH_FUNCTION, self, subject_vaddr, .name = "subject" });
	plan_free(&plan);
	assert_true(plan_init(&plan, options, &reporter, &err));
	assert_true(plan_add(&plan, &matches, &err));
	return plan.sites.count ? plan.sites.items[0] : NULL;
}

static const struct capture *capture_with(struct fetch_limits limits, const char *value,
					  const char *condition)
{
	struct capabilities capabilities = uprobe_capabilities;

	capabilities.fetches = limits;
	plan_subject(&capabilities, value, condition);
	return plan.functions.items[0]->capture;
}

static uint64_t dear_at_first(const struct instruction *instruction)
{
	return instruction->vaddr == subject_vaddr ? 9 : 3;
}

TEST(a_site_slides_only_to_save_the_engines_time)
{
	struct capabilities capabilities = uprobe_capabilities;

	capabilities.hit_ns = dear_at_first;
	capabilities.min_hit_ns = 3;
	assert_true(plan_subject(&capabilities, NULL, NULL)->vaddr > subject_vaddr);
	assert_int_equal(plan.sites.items[0]->hit_ns, 3);
	capabilities.min_hit_ns = 9;
	assert_int_equal(plan_subject(&capabilities, NULL, NULL)->vaddr, subject_vaddr);
}

static const char *refuse_all(const struct instruction *instruction, bool has_shadow_stack)
{
	(void)instruction, (void)has_shadow_stack;
	return "an instruction";
}

TEST(no_site_goes_where_the_engine_refuses)
{
	struct capabilities capabilities = uprobe_capabilities;

	capabilities.refusal = refuse_all;
	assert_null(plan_subject(&capabilities, NULL, NULL));
	assert_int_equal(plan.skipped, 1);
}

TEST(an_engine_without_uretprobes_gets_exit_sites)
{
	struct capabilities capabilities = uprobe_capabilities;

	plan_subject(&capabilities, NULL, NULL);
	assert_true(plan.functions.items[0]->has_uretprobe);
	capabilities.has_uretprobes = false;
	plan_subject(&capabilities, NULL, NULL);
	assert_false(plan.functions.items[0]->has_uretprobe);
	assert_true(plan.functions.items[0]->has_returns);
}

TEST(values_leave_the_reserved_words_alone)
{
	struct capabilities capabilities = uprobe_capabilities;
	size_t slots = plan_subject(&capabilities, "arg1", NULL)->fetches.count;

	capabilities.reserved_words = MAX_RECORD_WORDS;
	assert_int_equal(plan_subject(&capabilities, "arg1", NULL)->fetches.count, slots - 1);
}

TEST(an_engine_that_reports_faults_needs_no_guards)
{
	struct fetch_limits limits = uprobe_capabilities.fetches;

	assert_int_equal(capture_with(limits, "**arg0", NULL)->entry.fetch_count, 3);
	limits.reports_faults = true;
	assert_int_equal(capture_with(limits, "**arg0", NULL)->entry.fetch_count, 1);
}

TEST(a_string_is_fetched_in_blocks_that_the_engine_can_take)
{
	struct fetch_limits limits = uprobe_capabilities.fetches;

	assert_int_equal(capture_with(limits, "arg0:str", NULL)->entry.fetch_count, 2);
	limits.max_block_words = 11;
	assert_int_equal(capture_with(limits, "arg0:str", NULL)->entry.fetch_count, 4);
}

static const char *refuse_loads(const struct fetch *fetch)
{
	return fetch->loads ? "in memory" : NULL;
}

TEST(a_value_that_the_engine_cannot_fetch_has_its_reason)
{
	struct fetch_limits limits = uprobe_capabilities.fetches;

	limits.refusal = refuse_loads;
	assert_string_equal(capture_with(limits, "*arg0", NULL)->entry.shown.items->reason,
			    "in memory");
	limits.spare_words = MAX_RECORD_WORDS;
	assert_string_equal(capture_with(limits, "arg0", NULL)->entry.shown.items->reason,
			    "no room in the record");
}

TEST(an_engine_that_cannot_filter_gets_no_filter)
{
	struct fetch_limits limits = uprobe_capabilities.fetches;

	assert_non_null(capture_with(limits, NULL, "arg0 == 1")->filter);
	limits.max_filter_comparisons = 0;
	assert_null(capture_with(limits, NULL, "arg0 == 1")->filter);
}

RUN_TESTS(cmocka_unit_test(a_site_slides_only_to_save_the_engines_time),
	  cmocka_unit_test(no_site_goes_where_the_engine_refuses),
	  cmocka_unit_test(an_engine_without_uretprobes_gets_exit_sites),
	  cmocka_unit_test(values_leave_the_reserved_words_alone),
	  cmocka_unit_test(an_engine_that_reports_faults_needs_no_guards),
	  cmocka_unit_test(a_string_is_fetched_in_blocks_that_the_engine_can_take),
	  cmocka_unit_test(a_value_that_the_engine_cannot_fetch_has_its_reason),
	  cmocka_unit_test(an_engine_that_cannot_filter_gets_no_filter))

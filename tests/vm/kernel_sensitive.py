# SPDX-License-Identifier: GPL-2.0-or-later
"""The tests of what differs between kernels, by engine. A bare name means every case."""

ANY_RING, PERF, BOTH = [None], ["perf"], ["ftrace", "perf"]

# With the rings that each runs on.
UPROBE = {
    "test_after.py::test_globals_results_and_parameters_are_read_by_either_engine": ANY_RING,
    "test_returns.py::test_an_awkward_first_instruction_is_traced_safely_or_named[calls]": ANY_RING,
    "test_returns.py::test_a_recursion_deeper_than_the_kernels_return_probes_is_closed": ANY_RING,
    "test_crowds.py::test_children_and_grandchildren_that_yield_lose_no_call[children-10]": PERF,
    "test_crowds.py::test_children_and_grandchildren_that_yield_lose_no_call[kin-20]": BOTH,
    "test_tails.py::test_a_uretprobe_is_taken_only_where_it_is_proved_safe[-O2]": ANY_RING,
    "test_cleanup.py::test_the_janitor_cleans_up_after_a_sudden_death[SIGKILL]": BOTH,
    "test_features.py::test_a_uretprobe_is_taken_exactly_where_it_survives_a_seccomp_filter":
        ANY_RING,
    "test_features.py::test_a_shadow_stack_gets_a_uretprobe_only_from_a_kernel_that_mends_it"
    "[tunable]": ANY_RING,
    "test_stacks.py::test_the_end_of_a_process_is_reported_or_warned_of": BOTH,
    "test_loss.py::test_reported_and_lost_add_up_to_what_was_made": BOTH,
    "test_arrivals.py::test_no_call_of_a_plugin_is_missed[--wait]": BOTH,
}

JUMP = dict.fromkeys([
    "test_jump_mappings.py::test_somebody_elses_uprobe_does_not_reach_the_patched_code",
    "test_jump_mappings.py::test_somebody_elses_uprobe_that_was_there_first_does_no_harm",
    "test_jump_mappings.py::test_memfd_noexec_gets_one_line_where_it_forbids_executable_memfds",
    "test_jump_mappings.py::test_the_target_keeps_no_descriptor_of_ours",
    "test_jump_stubs.py::test_a_bad_pointer_never_faults_and_is_told_exactly",
    "test_jump_seccomp.py::test_a_filter_lasts_beyond_exec",
    "test_jump_ring.py::test_a_call_before_there_is_a_thread_pointer_is_traced",
    "test_jump_restore.py::test_the_janitor_restores_the_code_and_lowers_the_semaphores"
    "[--follow]",
], ANY_RING)

SHORT = {"uprobe": UPROBE, "jump": JUMP}

# What differs only on a kernel before 6.1 is in every sample, but not in the short run.
BEFORE_6_1 = {
    "uprobe": ["test_tasks.py::test_no_follow_leaves_children_out[launch]"],
    "jump": [
        "test_jump_attach.py::test_a_blocked_transfer_is_not_cut_short[recv unix]",
        "test_jump_containers.py::test_root_attaches_again_and_again_after_an_upgrade",
        "test_features.py::test_a_thread_that_is_borrowed_in_a_restartable_sequence_aborts_it"
        "[told]",
    ],
}

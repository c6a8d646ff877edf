// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: churn BUSY_THREADS
 *
 * Computes flat out, in a storm of signals, while other threads wait in system calls and threads
 * and children come and go. Whatever is wrong goes to stderr, and all but an EINTR or a fault ends
 * the process, as does a SIGCONT. Its own address space is constant, but for the heap.
 *
 * The line "keep" on stdin keeps the present children alive, until the next line. "report" is
 * answered with the figures, once every thread has moved on.
 */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "churn.h"

enum {
	OTHER_ROLES = 14,
	MAX_ROLES = OTHER_ROLES + 64,
	STACK_BYTES = 256 << 10,
	ROUNDS_PER_STEP = 20,
	STORM_PAUSE_US = 500,
	THREAD_PAUSE_US = 5000,
	POLL_US = 5000,
	POLLS_UNTIL_COMPLAINT = 8000,
};

static struct role {
	const char *name;
	void (*step)(void);
	pthread_t thread;
	unsigned long steps;
	int sent, received; /* queued signals, of which one at a time is under way */
	char signal_stack[STACK_BYTES];
	char stack[STACK_BYTES];
} roles[MAX_ROLES]; /* the busy ones are first */

static size_t busy_count, role_count;
static __thread struct role *own_role;
static unsigned long rounds, signals, threads;
/* pthread_create() blocks all signals, and the kernel drops no ignored signal that is blocked. */
static pthread_barrier_t all_started;

static pthread_t start_thread(void *(*run)(void *), void *argument, char *stack)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	CHECK(pthread_create(&thread, &attributes, run, argument) == 0);
	pthread_attr_destroy(&attributes);
	return thread;
}

static void compute(void)
{
	unsigned first = __atomic_fetch_add(&rounds, ROUNDS_PER_STEP, __ATOMIC_RELAXED);

	for (unsigned i = 0; i < ROUNDS_PER_STEP; i++) {
		check_sums(first + i);
		if (check_exceptions)
			check_exceptions(first + i);
	}
}

/*
 * Every other one handles its signals on a stack of their own. An ignored signal that the kernel
 * keeps for a tracer's sake is left to the waiting threads, where it shows.
 */
static void become_busy(struct role *role)
{
	stack_t stack = { .ss_sp = role->signal_stack, .ss_size = STACK_BYTES };
	sigset_t ignored;

	CHECK((role - roles) % 2 || sigaltstack(&stack, NULL) == 0);
	CHECK(setpriority(PRIO_PROCESS, gettid(), 19) == 0);
	sigemptyset(&ignored);
	sigaddset(&ignored, SIGCHLD);
	sigaddset(&ignored, SIGWINCH);
	pthread_sigmask(SIG_SETMASK, &ignored, NULL);
}

static void *play_role(void *role)
{
	own_role = role;
	pthread_barrier_wait(&all_started);
	if (own_role->step == compute)
		become_busy(role);
	for (;; COUNT(own_role->steps))
		own_role->step();
	return NULL;
}

pthread_t start_role(const char *name, void (*step)(void))
{
	CHECK(role_count < MAX_ROLES);

	struct role *role = &roles[role_count++];

	role->name = name;
	role->step = step;
	role->thread = start_thread(play_role, role, role->stack);
	return role->thread;
}

static void *pass_by(void *token)
{
	compute();
	return token;
}

static void replace_thread(void)
{
	static char stack[STACK_BYTES];
	void *token;

	CHECK(pthread_join(start_thread(pass_by, stack, stack), &token) == 0 && token == stack);
	COUNT(threads);
	sleep_us(THREAD_PAUSE_US);
}

static void on_signal(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
	int saved_errno = errno;

	CHECK(number != SIGCONT);
	if (number == SIGRTMIN)
		CHECK(info->si_code == SI_QUEUE && info->si_int == COUNT(own_role->received));
	check_sums(COUNT(signals));
	errno = saved_errno;
}

/* The thread stays as it is, for a look at the mappings or with a debugger. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	const mcontext_t *registers = &((const ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
	unsigned long pc = registers->gregs[REG_RIP];
#else
	unsigned long pc = registers->pc;
#endif

	dprintf(STDERR_FILENO, "SIG%s at %#lx (work_leaf%+ld), address %p\n", sigabbrev_np(number),
		pc, (long)(pc - (unsigned long)work_leaf), info->si_addr);
	for (;;)
		pause();
}

/* SIGWINCH and SIGUSR2 are ignored. */
static void send_signals(void)
{
	for (struct role *role = roles; role < roles + busy_count; role++) {
		if (READ(role->received) != role->sent)
			continue;

		union sigval value = { .sival_int = COUNT(role->sent) };

		CHECK(pthread_sigqueue(role->thread, SIGRTMIN, value) == 0);
	}
	CHECK(kill(getpid(), SIGUSR1) == 0 && kill(getpid(), SIGWINCH) == 0);
	signal_blocked_threads(SIGUSR2);
	sleep_us(STORM_PAUSE_US);
}

static void handle_signals(void)
{
	const int numbers[] = { SIGUSR1, SIGPROF, SIGRTMIN, SIGCONT };
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	struct timeval period = { .tv_usec = 1000 };
	sigset_t handled;

	sigemptyset(&handled);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		sigaddset(&handled, numbers[i]);
		sigaction(numbers[i], &action, NULL);
	}
	action.sa_sigaction = on_fault;
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGILL, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	CHECK(signal(SIGUSR2, SIG_IGN) != SIG_ERR);
	pthread_sigmask(SIG_BLOCK, &handled, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL);
}

/* A lost signal shows here too, since its thread is sent no other. */
static void await_progress(void)
{
	unsigned long steps[MAX_ROLES] = { 0 };
	int sent[MAX_ROLES] = { 0 }, polls = 0;

	for (size_t i = 0; i < role_count; i++) {
		steps[i] = READ(roles[i].steps);
		sent[i] = READ(roles[i].sent);
	}
	for (size_t i = 0; i < role_count; i++) {
		while (READ(roles[i].steps) == steps[i] || READ(roles[i].received) < sent[i]) {
			sleep_us(POLL_US);
			if (++polls == POLLS_UNTIL_COMPLAINT)
				dprintf(STDERR_FILENO, "thread %zu (%s) %s\n", i, roles[i].name,
					READ(roles[i].steps) == steps[i] ? "hangs"
									 : "has lost a signal");
		}
	}
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (strcmp(argv[1], "child") == 0)
		return run_child();
	busy_count = strtoul(argv[1], NULL, 10);
	mallopt(M_ARENA_MAX, 1);
	handle_signals();
	pthread_barrier_init(&all_started, NULL, busy_count + OTHER_ROLES + 1);
	for (size_t i = 0; i < busy_count; i++)
		start_role("compute", compute);
	start_blocking();
	start_role("replace_thread", replace_thread);
	start_role("replace_child", replace_child);
	start_role("fork_twins", fork_twins);
	start_role("send_signals", send_signals);
	CHECK(role_count == busy_count + OTHER_ROLES);
	pthread_barrier_wait(&all_started);
	dprintf(STDOUT_FILENO, "ready %d\n", getpid());

	for (char line[16]; fgets(line, sizeof(line), stdin);) {
		__atomic_store_n(&keeps_children, strcmp(line, "keep\n") == 0, __ATOMIC_RELAXED);
		if (strncmp(line, "report", strlen("report")) != 0)
			continue;
		await_progress();
		dprintf(STDOUT_FILENO,
			"figures rounds=%lu signals=%lu waits=%lu threads=%lu children=%lu short=%lu\n",
			READ(rounds), READ(signals), READ(waits), READ(threads), READ(children),
			READ(short_transfers));
	}
	_exit(0);
}

/*
 * Preloaded into slurmctld, so that a batch job starts within milliseconds.
 *
 * Only the loop of the main thread calls the scheduler after a submission. It sleeps for a second each time round,
 * whatever slurm.conf says. This shortens that sleep, and leaves the clock and all other threads alone.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { SLEEP_US = 4000 };

static int (*real_timedwait)(pthread_cond_t *, pthread_mutex_t *, const struct timespec *);

__attribute__((constructor)) static void find_real_timedwait(void)
{
	real_timedwait = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
}

/* 22.05 sleeps for a tenth of a second, ten times. */
int usleep(useconds_t us)
{
	static unsigned calls;

	if (us == 100000 && gettid() == getpid()) {
		if (++calls % 10)
			return 0;
		us = SLEEP_US;
	}
	return nanosleep(&(struct timespec){ us / 1000000, us % 1000000 * 1000L }, NULL);
}

/* 24.11 waits until the next whole second. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until)
{
	if (until->tv_nsec || until->tv_sec > time(NULL) + 1 || gettid() != getpid())
		return real_timedwait(condition, mutex, until);
	pthread_mutex_unlock(mutex);
	usleep(SLEEP_US);
	pthread_mutex_lock(mutex);
	return ETIMEDOUT;
}

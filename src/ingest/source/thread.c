/*
 * thread.c
 *	  Threads for the calls that block and cannot be interrupted.
 */
#include "postgres.h"

#include <pthread.h>
#include <signal.h>

#include "ingest/source/thread.h"

int
thread_start(void *(*run)(void *), void *argument)
{
	sigset_t all;
	sigset_t before;
	pthread_t thread;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error == 0)
		pthread_detach(thread);
	return error;
}

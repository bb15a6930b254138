/*
 * forget.h
 *	  Removing series that have no samples left from the dictionary.
 */
#ifndef STORE_MAINTENANCE_FORGET_H
#define STORE_MAINTENANCE_FORGET_H

#include "store/maintenance/step.h"

/* Have every series looked at.  The caller holds LOCK_RUNS. */
extern void forget_sweep_all(const Stream *stream);

extern bool forgetting_is_due(const Stream *stream);

/* Look at the series that the maintenance queue names. */
extern void forget_series(Maintenance *maintenance);

#endif

/*
 * forget.h
 *	  Removing series that have no samples left from the dictionary.
 */
#ifndef STORE_MAINTENANCE_FORGET_H
#define STORE_MAINTENANCE_FORGET_H

#include "store/maintenance/step.h"

/* Look at the series in the maintenance queue. */
extern void forget_series(Maintenance *maintenance);

#endif

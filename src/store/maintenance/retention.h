/*
 * retention.h
 *	  Dropping samples past the retention.
 */
#ifndef STORE_MAINTENANCE_RETENTION_H
#define STORE_MAINTENANCE_RETENTION_H

#include "store/maintenance/step.h"

/* Finish the sweep that is under way, and make one more if it is due. */
extern void expire_chunks(Maintenance *maintenance);

#endif

/*
 * retention.h
 *	  Dropping the days that are past the retention.
 *
 * Their pages go unread.  In the day that the retention cuts, merges drop the
 * samples.
 */
#ifndef STORE_MAINTENANCE_RETENTION_H
#define STORE_MAINTENANCE_RETENTION_H

#include "store/maintenance/step.h"

extern bool expiry_is_due(const Stream *stream, Expiry expiry);
extern void expire_days(Maintenance *maintenance);

#endif

/*
 * migrate.h
 *	  Bringing the storage of an older release's stream up to date.
 *
 * An extension's script cannot do it.  Tables made there would belong to the
 * extension and be left out of dumps, and no update script runs when an old
 * dump is restored.  So it is a part of maintenance.
 */
#ifndef STORE_MAINTENANCE_MIGRATE_H
#define STORE_MAINTENANCE_MIGRATE_H

#include "store/maintenance/step.h"

extern bool migration_is_due(const Stream *stream);
extern void migrate(Maintenance *maintenance);

/* Whether the migration cannot end before this transaction does. */
extern bool migration_waits_for_us(const Stream *stream);

#endif

/*
 * vacuum.h
 *	  Vacuuming a stream's tables, and giving their space back.
 */
#ifndef STORE_MAINTENANCE_VACUUM_H
#define STORE_MAINTENANCE_VACUUM_H

#include "store/maintenance/step.h"

/* Whether the snapshots that kept the tables from shrinking have ended. */
extern bool shrink_is_due(const Stream *stream, const MaintenanceState *state);

/* Vacuum the tables that samples only pass through. */
extern void vacuum_passing_rows(Maintenance *maintenance);
extern void give_space_back(Maintenance *maintenance);

#endif

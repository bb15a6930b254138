/*
 * maintenance.h
 *	  Keeping a stream's storage compact, within its retention, and vacuumed.
 */
#ifndef STORE_MAINTENANCE_MAINTENANCE_H
#define STORE_MAINTENANCE_MAINTENANCE_H

#include "store/catalog/stream.h"

/* Whether maintenance_run(relid, false) has work.  Cheap enough to poll. */
extern bool maintenance_is_due(const Stream *stream);

/*
 * Compact, apply retention, forget series without samples, and vacuum.  Call
 * it outside a transaction: it runs many short ones.  "thorough" compacts all
 * that can be and gives space back, as seal_stream promises.  It often
 * asks "yield", and returns false if it stopped for that.  While a
 * DELETE is open it does nothing but vacuum, and if thorough returns false.
 */
extern bool maintenance_run(Oid relid, bool thorough, bool (*yield)(void));

#endif

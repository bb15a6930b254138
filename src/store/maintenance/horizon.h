/*
 * horizon.h
 *	  Whether old snapshots still keep vacuum from its work.
 */
#ifndef STORE_MAINTENANCE_HORIZON_H
#define STORE_MAINTENANCE_HORIZON_H

#include "store/catalog/stream.h"

/* The xid8 that the next transaction will get. */
extern int64 horizon_next_xid(void);

/* Whether vacuum can remove all that was deleted before this xid8. */
extern bool horizon_has_passed(const Stream *stream, int64 xid);

#endif

/*
 * pack_dictionary.h
 *	  Joining the small pages that the dictionary gets as series trickle in.
 */
#ifndef STORE_MAINTENANCE_PACK_DICTIONARY_H
#define STORE_MAINTENANCE_PACK_DICTIONARY_H

#include "store/maintenance/step.h"

extern bool packing_is_due(const Stream *stream);
extern void pack_dictionary(Maintenance *maintenance);

#endif

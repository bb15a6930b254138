/*
 * downsampling.h
 *	  Telling the user what downsampling has left to do.
 */
#ifndef API_DOWNSAMPLING_H
#define API_DOWNSAMPLING_H

#include "store/catalog/stream.h"

/*
 * If the setting "downsample" has changed, say in a NOTICE what it will thin.
 */
extern void announce_downsampling(const Stream *before, const Stream *after);

#endif

/*
 * spill_file.h
 *	  A temporary file that is appended to, and read anywhere.
 *
 * A BufFile would read a whole block for each of the many small, scattered
 * reads that a hash aggregate's groups make.  With one, the hourly
 * counter_increase over a million shuffled rows that spill takes 1.6 times the
 * CPU time.  With rows in order there is no difference.
 */
#ifndef FUNCTIONS_AGGREGATES_SPILL_FILE_H
#define FUNCTIONS_AGGREGATES_SPILL_FILE_H

typedef struct SpillFile SpillFile;

extern SpillFile *spill_file_create(void);
extern void spill_file_close(SpillFile *file);

/* Where the next byte will go. */
extern uint64 spill_file_size(const SpillFile *file);
extern void spill_file_append(SpillFile *file, const void *data, size_t size);
extern void spill_file_read(SpillFile *file, uint64 offset, void *into,
							size_t size);

/* Forget the contents, and use their space again. */
extern void spill_file_clear(SpillFile *file);

#endif

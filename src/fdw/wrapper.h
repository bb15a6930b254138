/*
 * wrapper.h
 *	  The foreign-data wrapper behind every stream's relation.
 */
#ifndef FDW_WRAPPER_H
#define FDW_WRAPPER_H

/* Define the wrapper's settings; for _PG_init. */
extern void wrapper_init(void);

#endif

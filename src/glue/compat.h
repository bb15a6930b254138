/*
 * compat.h
 *	  Everything that differs between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef GLUE_COMPAT_H
#define GLUE_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "counter_rate needs PostgreSQL 15 or later"
#endif

#include "catalog/pg_foreign_server_d.h"
#include "nodes/tidbitmap.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 180000
#define compat_index_beginscan(heap, index, snapshot, keys) \
	index_beginscan(heap, index, snapshot, NULL, keys, 0)
#define compat_index_beginscan_bitmap(index, snapshot, keys) \
	index_beginscan_bitmap(index, snapshot, NULL, keys)
#else
#define compat_index_beginscan(heap, index, snapshot, keys) \
	index_beginscan(heap, index, snapshot, keys, 0)
#define compat_index_beginscan_bitmap(index, snapshot, keys) \
	index_beginscan_bitmap(index, snapshot, keys)
#endif

#if PG_VERSION_NUM >= 180000
#define compat_foreignscan_path(root, rel, rows, startup, total, outer) \
	create_foreignscan_path(root, rel, NULL, rows, 0, startup, total, NIL, \
							outer, NULL, NIL, NIL)
#define compat_foreign_upper_path(root, rel, rows, startup, total, keys, \
								  private) \
	create_foreign_upper_path(root, rel, (rel)->reltarget, rows, 0, startup, \
							  total, keys, NULL, NIL, private)
#elif PG_VERSION_NUM >= 170000
#define compat_foreignscan_path(root, rel, rows, startup, total, outer) \
	create_foreignscan_path(root, rel, NULL, rows, startup, total, NIL, outer, \
							NULL, NIL, NIL)
#define compat_foreign_upper_path(root, rel, rows, startup, total, keys, \
								  private) \
	create_foreign_upper_path(root, rel, (rel)->reltarget, rows, startup, \
							  total, keys, NULL, NIL, private)
#else
#define compat_foreignscan_path(root, rel, rows, startup, total, outer) \
	create_foreignscan_path(root, rel, NULL, rows, startup, total, NIL, outer, \
							NULL, NIL)
#define compat_foreign_upper_path(root, rel, rows, startup, total, keys, \
								  private) \
	create_foreign_upper_path(root, rel, (rel)->reltarget, rows, startup, \
							  total, keys, NULL, private)
#endif

#if PG_VERSION_NUM >= 170000
#define compat_estimate_array_length estimate_array_length
#else
#define compat_estimate_array_length(root, array) estimate_array_length(array)
#endif

/* A header to include for ExplainState and ExplainProperty*. */
#if PG_VERSION_NUM >= 180000
#define COMPAT_EXPLAIN_STATE_H "commands/explain_state.h"
#define COMPAT_EXPLAIN_FORMAT_H "commands/explain_format.h"
#else
#define COMPAT_EXPLAIN_STATE_H "commands/explain.h"
#define COMPAT_EXPLAIN_FORMAT_H "commands/explain.h"
#endif

#if PG_VERSION_NUM >= 160000
#define compat_buffile_read BufFileReadExact
#else
#define compat_buffile_read(file, into, size) \
	do \
	{ \
		if (BufFileRead(file, into, size) != (size)) \
			elog(ERROR, "unexpected end of a temporary file"); \
	} while (0)
#endif

#if PG_VERSION_NUM >= 160000
#define compat_owns_relation(relation, role) \
	object_ownercheck(RelationRelationId, relation, role)
#define compat_owns_extension(extension, role) \
	object_ownercheck(ExtensionRelationId, extension, role)
#define compat_function_aclcheck(function, role, mode) \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#define compat_server_aclcheck(server, role, mode) \
	object_aclcheck(ForeignServerRelationId, server, role, mode)
#else
#define compat_owns_relation pg_class_ownercheck
#define compat_owns_extension pg_extension_ownercheck
#define compat_function_aclcheck pg_proc_aclcheck
#define compat_server_aclcheck pg_foreign_server_aclcheck
#endif

/* A JSON lexer that only checks tokens; pfree releases it. */
#if PG_VERSION_NUM >= 170000
#define compat_json_lexer(data, size, encoding) \
	makeJsonLexContextCstringLen(NULL, data, size, encoding, false)
#else
#define compat_json_lexer(data, size, encoding) \
	makeJsonLexContextCstringLen((char *) (data), size, encoding, false)
#endif

#if PG_VERSION_NUM >= 160000
#define compat_decode_date_time(...) \
	DecodeDateTime(__VA_ARGS__, &(DateTimeErrorExtra){0})
#else
#define compat_decode_date_time DecodeDateTime
#endif

/* From 18 on, what an abbreviation means is cached, and follows TimeZone. */
#if PG_VERSION_NUM >= 180000
#define compat_set_session_timezone(zone) \
	(session_timezone = (zone), ClearTimeZoneAbbrevCache())
#else
#define compat_set_session_timezone(zone) (session_timezone = (zone))
#endif

#if PG_VERSION_NUM >= 170000
#define compat_lock_held(tag, mode) LockHeldByMe(tag, mode, false)
#else
#define compat_lock_held LockHeldByMe
#endif

#if PG_VERSION_NUM >= 170000
#define compat_lasting_wait_event_set(size) CreateWaitEventSet(NULL, size)
#else
#define compat_lasting_wait_event_set(size) \
	CreateWaitEventSet(TopMemoryContext, size)
#endif

/*
 * Go through a bitmap's pages.  compat_bitmap_next returns false at the end,
 * and otherwise sets a page's offsets and their count, or -1 for all.
 */
#if PG_VERSION_NUM >= 180000
typedef TBMPrivateIterator CompatBitmapIterator;
#define compat_bitmap_begin tbm_begin_private_iterate
#define compat_bitmap_end tbm_end_private_iterate
#else
typedef TBMIterator CompatBitmapIterator;
#define compat_bitmap_begin tbm_begin_iterate
#define compat_bitmap_end tbm_end_iterate
#endif

static inline bool
compat_bitmap_next(CompatBitmapIterator *iterator, BlockNumber *block,
				   OffsetNumber *offsets, int *count)
{
#if PG_VERSION_NUM >= 180000
	TBMIterateResult page;

	if (!tbm_private_iterate(iterator, &page))
		return false;
	*block = page.blockno;
	*count = page.lossy ? -1
						: tbm_extract_page_tuple(&page, offsets,
												 TBM_MAX_TUPLES_PER_PAGE);
#else
	TBMIterateResult *page = tbm_iterate(iterator);

	if (page == NULL)
		return false;
	*block = page->blockno;
	*count = page->ntuples;
	memcpy(offsets, page->offsets, Max(*count, 0) * sizeof(OffsetNumber));
#endif
	return true;
}

#endif

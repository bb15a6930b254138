/*
 * page.h
 *	  Rows that hold a few samples each of many series.
 *
 * A row and its index entry cost some 100 bytes, which a short stretch of one
 * series cannot bear.  So staging and the layers keep such "pieces" together,
 * sorted by series, in "packs" that fill a page.
 */
#ifndef STORE_SAMPLES_PAGE_H
#define STORE_SAMPLES_PAGE_H

#include "core/bytes.h"
#include "core/codec/cursor.h"
#include "store/table/table.h"

/* The columns of both tables of packs. */
enum
{
	PACK_GROUP, /* the segment, or the layer */
	PACK_FIRST_SERIES,
	PACK_LAST_SERIES,
	PACK_FIRST_TIME, /* no sample is outside these two */
	PACK_LAST_TIME,
	PACK_BARE, /* the data is just one counter_series, too long for a page */
	PACK_DATA,
	PACK_COLUMNS
};

#define PACK_TYPES \
	{ \
		INT8OID, INT8OID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, BOOLOID, \
			BYTEAOID \
	}
#define PACK_COLUMNS_DDL \
	"first_series bigint NOT NULL, last_series bigint NOT NULL," \
	"first_time timestamptz NOT NULL, last_time timestamptz NOT NULL," \
	"bare boolean NOT NULL, data bytea NOT NULL"

/* A row, read.  It points into the scan's current one. */
typedef struct Pack
{
	int64 group;
	int64 first_series;
	int64 last_series;
	CrTime first_time;
	CrTime last_time;
	bool bare;
	struct varlena *data;

	/* Set by pack_open. */
	int count;
	const uint8 *ids;
	const uint8 *ends;
	CrReader pieces;
} Pack;

/* The numbers of the first two are stored. */
typedef enum PieceForm
{
	PIECE_LOOSE = 0,   /* differences as varints: quick, and short for a few */
	PIECE_ENCODED = 1, /* as in core/codec/series.h */
	PIECE_BARE		   /* a counter_series datum, perhaps a TOAST pointer */
} PieceForm;

/* Samples of one series, in order and without exact repeats. */
typedef struct Piece
{
	int64 series;
	CrTime first_time; /* the pack's; exact if the piece is bare */
	CrTime last_time;
	const uint8 *data;
	uint32 size;
	PieceForm form;
} Piece;

/* Read the columns, without looking into the data. */
extern Pack pack_from_row(const TableScan *scan);

/* Check the data's directory, as the functions below need. */
extern void pack_open(Pack *pack);

/* Move an open pack's data into the current memory context. */
extern void pack_keep(Pack *pack);

static inline int64
pack_series(const Pack *pack, int index)
{
	return pack->bare ? pack->first_series
					  : (int64) cr_load_word(pack->ids + 8 * (size_t) index);
}

extern Piece pack_piece(const Pack *pack, int index);

/* Move a piece's bytes into the current memory context. */
extern void piece_keep(Piece *piece);

/* Append a piece's samples to an array of CrSample. */
extern void piece_decode(const Piece *piece, CrKind kind, CrBuffer *samples);

/*
 * Give all the pieces of one series to a cursor.  Their bytes must outlast its
 * use, and so must what this leaves in the current memory context.
 */
extern void pieces_feed(const Piece *pieces, int count, CrKind kind,
						CrCursor *cursor);

/* Writes packs of one group.  Series must come by rising id. */
typedef struct PackWriter PackWriter;

/* Packs for staging hold only loose pieces, and never need TOAST. */
extern PackWriter *pack_writer_begin(Table *table, int64 group, CrKind kind,
									 bool staging);
extern void pack_writer_add(PackWriter *writer, int64 series,
							const CrSample *samples, size_t count);

/* Take over a piece of a pack that is not bare, without decoding it. */
extern void pack_writer_copy(PackWriter *writer, const Piece *piece);

/* Return the bytes written in all. */
extern int64 pack_writer_end(PackWriter *writer);

/* What a reader or an eraser is after. */
typedef struct PackQuery
{
	const int64 *ids; /* rising */
	int id_count;
	CrTime since; /* both included */
	CrTime until;

	/* Gets each open pack that may have such samples, as the scan's row. */
	void (*visit)(void *arg, TableScan *scan, Pack *pack);
	void *arg;
} PackQuery;

/* The index of the first wanted id that is not below "id". */
extern int pack_query_search(const PackQuery *query, int64 id);

/*
 * Move "index" on to a pack's next piece of a wanted series, if it is not at
 * one, and return that series' place in the query; or -1 at the end.
 */
extern int pack_query_match(const PackQuery *query, const Pack *pack,
							int *index);

/* Visit the scan's current row, if it may be of use. */
extern void pack_query_offer(const PackQuery *query, TableScan *scan);

/* Offer every row of a table. */
extern void pack_query_run(const PackQuery *query, Table *table,
						   Snapshot snapshot);

#endif

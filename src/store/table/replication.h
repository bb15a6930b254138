/*
 * replication.h
 *	  Our tables under logical replication.
 *
 * A publication FOR ALL TABLES takes them in, and no table can opt out.
 */
#ifndef STORE_TABLE_REPLICATION_H
#define STORE_TABLE_REPLICATION_H

/* Whether a subscriber could not tell which row of a table has changed. */
extern bool replica_identity_is_missing(Oid relid);

/* Mend that.  Return false if a vacuum or DDL holds the table. */
extern bool replica_identity_add(Oid relid);

/* Warn that a publication includes some tables, which "what" describes. */
extern void publication_warn(const char *publication, const char *what);

/* Warn of each publication that includes the tables just made for a stream. */
extern void publications_warn_of_stream(const char *stream_name);

#endif

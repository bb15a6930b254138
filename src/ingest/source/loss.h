/*
 * loss.h
 *	  The ways in which a broker can fail to have our position.
 */
#ifndef INGEST_SOURCE_LOSS_H
#define INGEST_SOURCE_LOSS_H

/* For a count, an offset or a checksum. */
#define UNKNOWN (-1)

typedef enum Loss
{
	LOSS_NONE,
	LOSS_TRIMMED,  /* the oldest messages went, unread ones among them */
	LOSS_DELETED,  /* an unread message went, from further on */
	LOSS_MISSING,  /* some went from further on, as only a count shows */
	LOSS_GONE,	   /* the whole key or partition went */
	LOSS_RECREATED /* it holds other messages than we were reading */
} Loss;

#endif

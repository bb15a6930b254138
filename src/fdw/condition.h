/*
 * condition.h
 *	  Which conditions of a query a stream can apply before it makes rows.
 *
 * A plan holds its pushed conditions as plain clauses.  The planner, the
 * executor and EXPLAIN each classify them with the same function.
 */
#ifndef FDW_CONDITION_H
#define FDW_CONDITION_H

#include "access/stratnum.h"
#include "nodes/primnodes.h"

#include "fdw/columns.h"

typedef enum ConditionKind
{
	CONDITION_ROW,	  /* has to be tested on each row */
	CONDITION_SERIES, /* has one result for all rows of a series */
	CONDITION_TIME,	  /* ts or its bucket compared with the operand */

	/* These are series conditions that an index serves. */
	CONDITION_METRIC,  /* metric = operand */
	CONDITION_ID,	   /* series_id = operand */
	CONDITION_LABEL,   /* a label = operand */
	CONDITION_CONTAINS /* labels @> operand */
} ConditionKind;

typedef struct Condition
{
	ConditionKind kind;
	Expr *clause;
	Expr *operand;			 /* the same throughout one pass of a scan */
	bool any;				 /* the operand is an array: = ANY */
	StrategyNumber strategy; /* of CONDITION_TIME, with ts on the left */
	FuncExpr *bucket;		 /* of CONDITION_TIME: time_bucket of ts, or NULL */
	char *label;			 /* of CONDITION_LABEL */
} Condition;

/* As "varno": in a finished plan, every Var is the stream's. */
#define ANY_VARNO 0

/* Vars of other relations than "varno" count as parameters. */
extern Condition *condition_classify(Expr *clause, const Columns *columns,
									 Index varno);

static inline bool
condition_is_indexed(const Condition *condition)
{
	return condition->kind >= CONDITION_METRIC;
}

/* Both ends are included. */
typedef struct TimeRange
{
	CrTime since;
	CrTime until;
} TimeRange;

#define ALL_TIME ((TimeRange){DT_NOBEGIN, DT_NOEND})

/*
 * Narrow a range of times, or of the starts of buckets, by a CONDITION_TIME.
 * Return false if nothing is left.
 */
extern bool condition_bound_time(const Condition *condition, Datum operand,
								 TimeRange *range);

/* What an expression's value varies with, from the least to the most. */
typedef enum Dependence
{
	DEPENDS_ON_NOTHING,
	DEPENDS_ON_SERIES,
	DEPENDS_ON_ROW
} Dependence;

extern Dependence expression_dependence(Expr *expression,
										const Columns *columns, Index varno);

/* The role of the column that an expression is, or else COLUMN_OTHER. */
extern ColumnRole expression_role(Expr *expression, const Columns *columns,
								  Index varno);

/* The label that a label column or labels ->> 'name' reads, or NULL. */
extern char *expression_label(Expr *expression, const Columns *columns,
							  Index varno);

/* Whether it is time_bucket of ts, with other arguments that do not vary. */
extern bool expression_is_bucket(Expr *expression, const Columns *columns,
								 Index varno);

/* Whether some series could make it raise an error that others do not. */
extern bool expression_can_fail(Node *expression);

#endif

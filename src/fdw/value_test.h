/*
 * value_test.h
 *	  A condition on one label, which the dictionary tests once for each value.
 */
#ifndef FDW_VALUE_TEST_H
#define FDW_VALUE_TEST_H

#include "nodes/execnodes.h"

#include "fdw/columns.h"

/*
 * The test that stands for a pushed clause which cannot fail; or NULL, unless
 * all that it reads of a series is one label, or the metric.
 */
extern LabelTest *value_test_create(Expr *clause, const Columns *columns,
									PlanState *node);

#endif

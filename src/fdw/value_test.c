/*
 * value_test.c
 *	  A condition on one label, which the dictionary tests once for each value.
 *
 * The label's place in the clause is taken by a CaseTestExpr, which is how the
 * server hands a value to an expression.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "fdw/condition.h"
#include "fdw/value_test.h"

typedef struct Rewriting
{
	const Columns *columns;
	const char *name; /* as in a LabelTest; NULL until one is found */
	bool reads_more;
} Rewriting;

typedef struct ValueTest
{
	ExprState *qual;
	ExprContext *econtext;
} ValueTest;

static Node *
replace_label(Node *node, void *arg)
{
	Rewriting *rewriting = arg;
	const char *name;
	CaseTestExpr *value;

	if (node == NULL)
		return NULL;
	name = expression_label((Expr *) node, rewriting->columns, ANY_VARNO);
	rewriting->reads_more |= name != NULL && name[0] == '\0';
	if (expression_role((Expr *) node, rewriting->columns, ANY_VARNO) ==
		COLUMN_METRIC)
		name = "";
	if (name == NULL)
	{
		rewriting->reads_more |= IsA(node, Var);
		return expression_tree_mutator(node, replace_label, arg);
	}
	rewriting->reads_more |=
		rewriting->name != NULL && strcmp(name, rewriting->name) != 0;
	rewriting->name = name;
	value = makeNode(CaseTestExpr);
	value->typeId = exprType(node);
	value->typeMod = exprTypmod(node);
	value->collation = exprCollation(node);
	return (Node *) value;
}

static bool
passes(void *arg, const char *value)
{
	ValueTest *test = arg;
	ExprContext *econtext = test->econtext;
	MemoryContext caller =
		MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	econtext->caseValue_datum = CStringGetTextDatum(value);
	econtext->caseValue_isNull = value[0] == '\0';
	MemoryContextSwitchTo(caller);
	return ExecQualAndReset(test->qual, econtext);
}

LabelTest *
value_test_create(Expr *clause, const Columns *columns, PlanState *node)
{
	Rewriting rewriting = {columns};
	Node *rewritten = replace_label((Node *) clause, &rewriting);
	ValueTest *test;
	LabelTest *result;

	if (rewriting.name == NULL || rewriting.reads_more)
		return NULL;
	test = palloc(sizeof(ValueTest));
	*test = (ValueTest){ExecInitQual(list_make1(rewritten), node),
						CreateExprContext(node->state)};
	result = palloc(sizeof(LabelTest));
	*result = (LabelTest){rewriting.name, passes, test};
	return result;
}

/*
 * condition.c
 *	  Which conditions of a query a stream can apply before it makes rows.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "fdw/bucket.h"
#include "fdw/condition.h"

typedef struct DependenceSearch
{
	const Columns *columns;
	Index varno;
	bool on_series;
} DependenceSearch;

static Expr *
strip_relabel(Expr *expression)
{
	while (IsA(expression, RelabelType))
		expression = ((RelabelType *) expression)->arg;
	return expression;
}

static bool
is_own_var(const Node *node, Index varno)
{
	return IsA(node, Var) &&
		   (varno == ANY_VARNO || ((const Var *) node)->varno == (int) varno);
}

ColumnRole
expression_role(Expr *expression, const Columns *columns, Index varno)
{
	expression = strip_relabel(expression);
	if (!is_own_var((Node *) expression, varno))
		return COLUMN_OTHER;
	return columns_role(columns, ((Var *) expression)->varattno);
}

static bool
depends_on_row(Node *node, void *arg)
{
	DependenceSearch *search = arg;

	if (node == NULL)
		return false;
	if (is_own_var(node, search->varno))
	{
		ColumnRole role =
			columns_role(search->columns, ((Var *) node)->varattno);

		search->on_series = true;
		return role == COLUMN_TS || role == COLUMN_VALUE ||
			   role == COLUMN_OTHER;
	}
	/* These need the plan node's own machinery, or hide what they read. */
	if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		IsA(node, PlaceHolderVar) || IsA(node, CurrentOfExpr))
		return true;
	return expression_tree_walker(node, depends_on_row, arg);
}

Dependence
expression_dependence(Expr *expression, const Columns *columns, Index varno)
{
	DependenceSearch search = {columns, varno, false};

	if (depends_on_row((Node *) expression, &search) ||
		contain_volatile_functions((Node *) expression))
		return DEPENDS_ON_ROW;
	return search.on_series ? DEPENDS_ON_SERIES : DEPENDS_ON_NOTHING;
}

bool
expression_is_bucket(Expr *expression, const Columns *columns, Index varno)
{
	FuncExpr *call = (FuncExpr *) expression;
	ListCell *cell;

	if (!IsA(call, FuncExpr) || list_length(call->args) < 2 ||
		expression_role(lsecond(call->args), columns, varno) != COLUMN_TS)
		return false;
	foreach (cell, call->args)
		if (foreach_current_index(cell) != 1 &&
			expression_dependence(lfirst(cell), columns, varno) !=
				DEPENDS_ON_NOTHING)
			return false;
	return bucket_is_ours(call);
}

/* Leakproof functions raise no error that depends on their arguments. */
static bool
function_can_fail(Oid function, void *arg)
{
	switch (function)
	{
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_TEXTREGEXEQ:
		case F_TEXTREGEXNE:
		case F_TEXTICREGEXEQ:
		case F_TEXTICREGEXNE:
		case F_JSONB_CONTAINS:
		case F_JSONB_EXISTS:
		case F_JSONB_OBJECT_FIELD_TEXT:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

static bool
node_can_fail(Node *node, void *arg)
{
	if (node == NULL || !contain_var_clause(node))
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
		case T_List:
		case T_BoolExpr:
		case T_NullTest:
		case T_CoalesceExpr:
		case T_RelabelType:
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_ScalarArrayOpExpr:
			return check_functions_in_node(node, function_can_fail, NULL) ||
				   expression_tree_walker(node, node_can_fail, NULL);
		default:
			return true;
	}
}

bool
expression_can_fail(Node *expression)
{
	return node_can_fail(expression, NULL);
}

/* What an operator means among the built-in comparisons of a type, or 0. */
static StrategyNumber
comparison_strategy(Oid opno, Oid type)
{
	return get_op_opfamily_strategy(
		opno, lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
}

char *
expression_label(Expr *expression, const Columns *columns, Index varno)
{
	OpExpr *field = (OpExpr *) strip_relabel(expression);
	Const *name;

	if (expression_role(expression, columns, varno) == COLUMN_LABEL)
		return columns_name(columns, ((Var *) field)->varattno - 1);
	if (!IsA(field, OpExpr) ||
		get_opcode(field->opno) != F_JSONB_OBJECT_FIELD_TEXT ||
		expression_role(linitial(field->args), columns, varno) != COLUMN_LABELS)
		return NULL;
	name = lsecond(field->args);
	if (!IsA(name, Const) || name->constisnull)
		return NULL;
	return TextDatumGetCString(name->constvalue);
}

/* Recognise "subject opno operand" as a bound on time or an indexed lookup. */
static bool
classify_comparison(Condition *condition, Expr *subject, Oid opno,
					Expr *operand, Oid collation, const Columns *columns,
					Index varno)
{
	ColumnRole role = expression_role(subject, columns, varno);
	Oid type = exprType((Node *) operand);

	if (!OidIsValid(opno) ||
		expression_dependence(operand, columns, varno) != DEPENDS_ON_NOTHING)
		return false;
	if (condition->any)
		type = get_element_type(type);
	condition->operand = operand;

	/* A view's condition on its buckets arrives in the second form. */
	if (role == COLUMN_TS || expression_is_bucket(subject, columns, varno))
	{
		condition->bucket = role == COLUMN_TS ? NULL : (FuncExpr *) subject;
		condition->kind = CONDITION_TIME;
		condition->strategy = comparison_strategy(opno, TIMESTAMPTZOID);
		return condition->strategy != InvalidStrategy && !condition->any &&
			   (type == TIMESTAMPTZOID || type == TIMESTAMPOID ||
				type == DATEOID);
	}
	if (role == COLUMN_SERIES_ID)
	{
		condition->kind = CONDITION_ID;
		return comparison_strategy(opno, INT8OID) == BTEqualStrategyNumber &&
			   (type == INT8OID || type == INT4OID || type == INT2OID);
	}
	if (role == COLUMN_LABELS)
	{
		condition->kind = CONDITION_CONTAINS;
		return get_opcode(opno) == F_JSONB_CONTAINS && !condition->any;
	}

	/* The index compares bytes, as only a deterministic collation does. */
	if (get_opcode(opno) != F_TEXTEQ || !OidIsValid(collation) ||
		!get_collation_isdeterministic(collation))
		return false;
	condition->kind =
		role == COLUMN_METRIC ? CONDITION_METRIC : CONDITION_LABEL;
	condition->label = expression_label(subject, columns, varno);
	return role == COLUMN_METRIC || condition->label != NULL;
}

Condition *
condition_classify(Expr *clause, const Columns *columns, Index varno)
{
	Condition *condition = palloc0(sizeof(Condition));

	condition->clause = clause;
	if (is_opclause(clause) && list_length(((OpExpr *) clause)->args) == 2)
	{
		OpExpr *op = (OpExpr *) clause;
		Expr *left = linitial(op->args);
		Expr *right = lsecond(op->args);

		if (classify_comparison(condition, left, op->opno, right,
								op->inputcollid, columns, varno) ||
			classify_comparison(condition, right, get_commutator(op->opno),
								left, op->inputcollid, columns, varno))
			return condition;
	}
	else if (IsA(clause, ScalarArrayOpExpr) &&
			 ((ScalarArrayOpExpr *) clause)->useOr)
	{
		ScalarArrayOpExpr *op = (ScalarArrayOpExpr *) clause;

		condition->any = true;
		if (classify_comparison(condition, linitial(op->args), op->opno,
								lsecond(op->args), op->inputcollid, columns,
								varno))
			return condition;
	}

	*condition = (Condition){CONDITION_SERIES, clause};
	if (expression_dependence(clause, columns, varno) == DEPENDS_ON_ROW)
		condition->kind = CONDITION_ROW;
	return condition;
}

/*
 * A date or timestamp beyond the range of timestamptz converts to an infinity,
 * which compares alike with any sample.
 */
bool
condition_bound_time(const Condition *condition, Datum operand,
					 TimeRange *range)
{
	Oid type = exprType((Node *) condition->operand);
	StrategyNumber strategy = condition->strategy;
	int overflow;
	TimestampTz time;

	if (type == DATEOID)
		time =
			date2timestamptz_opt_overflow(DatumGetDateADT(operand), &overflow);
	else if (type == TIMESTAMPOID)
		time = timestamp2timestamptz_opt_overflow(DatumGetTimestamp(operand),
												  &overflow);
	else
		time = DatumGetTimestampTz(operand);

	if (strategy >= BTEqualStrategyNumber)
	{
		if (TIMESTAMP_IS_NOEND(time))
			return false;
		range->since =
			Max(range->since, time + (strategy == BTGreaterStrategyNumber));
	}
	if (strategy <= BTEqualStrategyNumber)
	{
		if (TIMESTAMP_IS_NOBEGIN(time))
			return false;
		range->until =
			Min(range->until, time - (strategy == BTLessStrategyNumber));
	}
	return range->since <= range->until;
}

"""Translation of expression graphs into native expressions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from tidyweights._backends.query.dialect import Dialect, Expr, Query
from tidyweights._expressions.columns import get_key_names
from tidyweights._expressions.nodes import (
    Apply,
    Constant,
    Expression,
    IsNotNull,
    Lookup,
    NumericColumn,
    Operand,
    Require,
    Total,
)
from tidyweights._expressions.request import Scores
from tidyweights._expressions.traversal import list_nodes


@dataclass(frozen=True)
class QueryBuilder:
    """A query, and the nodes that it has as columns. Methods return a new builder."""

    dialect: Dialect
    query: Query
    columns: Mapping[Expression, str] = field(default_factory=dict)
    #: Yields unused column names.
    names: Iterator[str] = field(default_factory=lambda: (f"v{i}" for i in count()))

    def with_query(self, query: Query, new_columns: Mapping[Expression, str]) -> QueryBuilder:
        return replace(self, query=query, columns={**self.columns, **new_columns})

    def with_columns(self, expressions: Mapping[Expression, Expr]) -> QueryBuilder:
        names = {node: next(self.names) for node in expressions}
        columns = {names[node]: expression for node, expression in expressions.items()}
        return self.with_query(self.dialect.add_columns(self.query, columns), names)

    def list_missing_nodes(self, roots: Iterable[Expression]) -> list[Expression]:
        """Return the nodes that are not columns yet, down to the totals."""
        nodes = list_nodes(roots, lambda node: node in self.columns or isinstance(node, Total))
        return [node for node in nodes if node not in self.columns]

    def translate(self, roots: Sequence[Expression]) -> tuple[QueryBuilder, list[Expr]]:
        """Return a native expression for each of `roots`, and the builder that it is valid on.

        All totals must be columns already. A node with several consumers becomes a column too,
        because inlining it would make the plan grow exponentially.
        """
        builder, nodes = self, self.list_missing_nodes(roots)
        uses = Counter([*roots, *(child for node in nodes for child in node.inputs)])
        shared = {n for n in nodes if (uses[n] > 1 and n.inputs) or isinstance(n, Require)}

        depths: dict[Expression, int] = {}
        layers: dict[int, list[Expression]] = {}
        for node in nodes:
            children = (child for child in node.inputs if child in depths)
            depths[node] = max((depths[child] + (child in shared) for child in children), default=0)
            if isinstance(node, Lookup):
                builder = builder._join_lookup(node)
            elif node in shared:
                layers.setdefault(depths[node], []).append(node)
        for _, layer in sorted(layers.items()):
            builder = builder.with_columns({node: builder._translate_node(node) for node in layer})
        return builder, [builder._translate_node(root) for root in roots]

    def translate_scores(self, scores: Scores) -> tuple[Query, dict[str, Expr]]:
        builder, expressions = self.translate(list(scores.values()))
        return builder.query, dict(zip(scores, expressions, strict=True))

    def _translate_node(self, node: Operand) -> Expr:
        dialect, translate = self.dialect, self._translate_node
        match node:
            case Expression() if node in self.columns:
                return dialect.column(self.columns[node])
            case Constant(number) | (int() | float() as number):
                return dialect.literal(number)
            case NumericColumn(column):
                return dialect.to_float(dialect.column(column.alias))
            case IsNotNull(key):
                return dialect.is_not_null(dialect.column(key.key_name))
            case Apply(function, args):
                return dialect.apply(function, *map(translate, args))
            case Require(value, condition, error):
                return dialect.require(translate(value), translate(condition), error)
        raise AssertionError(f"{type(node).__name__} must be a column before it is translated.")

    def _join_lookup(self, lookup: Lookup) -> QueryBuilder:
        dialect, name = self.dialect, next(self.names)
        table = dialect.load_lookup(lookup, name)
        query = dialect.join(self.query, table, get_key_names(lookup.keys), [name])
        value = dialect.fill_null(dialect.column(name), dialect.literal(lookup.default))
        return self.with_query(query, {}).with_columns({lookup: value})

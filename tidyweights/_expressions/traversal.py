"""Topological orders of an expression graph."""

from collections.abc import Callable, Hashable, Iterable, Mapping

from tidyweights._expressions.nodes import Expression, Total


def list_nodes(
    roots: Iterable[Expression], is_leaf: Callable[[Expression], bool] | None = None
) -> list[Expression]:
    """Return each node once, after its inputs. The inputs of an `is_leaf` node are skipped."""
    visited: dict[Expression, None] = {}

    def visit(nodes: Iterable[Expression]) -> None:
        for node in nodes:
            if node not in visited:
                if is_leaf is None or not is_leaf(node):
                    visit(node.inputs)
                visited[node] = None

    visit(roots)
    return list(visited)


def rewrite_nodes(
    roots: Mapping[str, Expression], rule: Callable[[Expression], Expression]
) -> dict[str, Expression]:
    """Return a copy of the graph in which each node is replaced by `rule(node)`."""
    replacements: dict[Expression, Expression] = {}
    for node in list_nodes(roots.values()):
        replacements[node] = rule(node.with_inputs(replacements))
    return {name: replacements[node] for name, node in roots.items()}


def list_stages(roots: Iterable[Expression]) -> list[list[Total]]:
    """Return the graph's totals in stages, each of which depends only on earlier stages."""
    stages: list[list[Total]] = []
    depths: dict[Expression, int] = {}
    for node in list_nodes(roots):
        depths[node] = max(map(depths.__getitem__, node.inputs), default=0)
        if isinstance(node, Total):
            if depths[node] == len(stages):
                stages.append([])
            stages[depths[node]].append(node)
            depths[node] += 1
    return stages


def batch_totals(
    roots: Iterable[Expression], key: Callable[[Total], Hashable]
) -> list[list[Total]]:
    """Return the graph's totals in dependency order, in few batches with one `key` each."""
    stages = list_stages(roots)
    dependencies = {*list_nodes(total.addend for totals in stages for total in totals)}
    ordered: list[list[Total]] = []
    for totals in stages:
        current: dict[Hashable, list[Total]] = {}
        for total in totals:
            current.setdefault(key(total), []).append(total)
        # An earlier batch that no total depends on is deferred, to share this stage's pass.
        for batch in [batch for batch in ordered if key(batch[0]) in current]:
            if dependencies.isdisjoint(batch):
                ordered.remove(batch)
                current[key(batch[0])] += batch
        ordered += current.values()
    return ordered

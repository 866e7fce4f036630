"""Relations under the users' own ids."""

from tests.networks import rows_of


def named_rows(network, links, tables=None):
    """Sorted tuples of two ids, and any time and weight."""
    rows, columns = (network.nodes[name].texts.to_pylist() for name in tables or network.target.tables)
    return (
        sorted((rows[row], columns[column], *rest) for row, column, *rest in rows_of(links)) if links else []
    )


def side_rows(network):
    return {other.name: named_rows(network, other.links, other.tables) for other in network.side}

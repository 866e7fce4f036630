"""Every closed-form index against NetworkX, its formula on dense matrices, or a walk over all paths."""

import math

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from threadpoolctl import threadpool_limits

import dlinkpred
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.predictors import algebra, ease, mf, spectral, srnmf, walks
from tests.networks import KINDS, all_scores, block_of, candidates, network_of, random_matrix


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """On a loaded machine, BLAS threads spend the many small products here waiting for each other."""
    with threadpool_limits(1):
        yield


def sample(kind, height=36, width=45):
    """A large component, a small one and an isolated node."""
    matrix = scipy.linalg.block_diag(random_matrix(kind, height, width), random_matrix(kind, 4, 3, 0.6, 1), 0)
    return matrix.astype(bool)


def check(name, matrix, kind, expected, tolerance=1e-5, **parameters):
    scores = all_scores(dlinkpred.method(name, **parameters).fit(network_of(matrix, kind)))
    expected = np.nan_to_num(expected, posinf=0)[: len(matrix), -matrix.shape[1] :][candidates(matrix, kind)]
    assert expected.any()
    np.testing.assert_allclose(
        scores[candidates(matrix, kind)],
        expected,
        rtol=tolerance,
        atol=tolerance * np.abs(expected).max() / 10,
    )


def adjacency(matrix, kind):
    if kind == "unipartite":
        return matrix.astype(float)
    height, width = matrix.shape
    return np.block([[np.zeros((height, height)), matrix], [matrix.T, np.zeros((width, width))]])


def by_pair(matrix, kind, score):
    """`score` gets the graph, and the two nodes of a candidate."""
    graph, expected = nx.from_numpy_array(adjacency(matrix, kind)), np.zeros(matrix.shape)
    for x, y in np.argwhere(candidates(matrix, kind)).tolist():
        expected[x, y] = score(graph, x, y + len(graph) - matrix.shape[1])
    return expected


def peer(index):
    return lambda graph, x, y: next(iter(index(graph, [(x, y)])))[2]


def scaled(divisor):
    def score(graph, x, y):
        common = len(nx.common_neighbors(graph, x, y))
        return common and common / divisor(graph.degree[x], graph.degree[y])

    return score


def over_inner_nodes(inner_nodes, term):
    """`term` gets an inner node's degree and its links to the other inner nodes."""

    def score(graph, x, y):
        inner = inner_nodes(graph, x, y)
        return sum(term(graph.degree[z], len(inner & set(graph[z]))) for z in inner)

    return score


def three_step_paths(graph, x, y):
    return [(u, v) for u in graph[x] for v in graph[y] if graph.has_edge(u, v)]


def on_three_step_paths(graph, x, y):
    return {z for path in three_step_paths(graph, x, y) for z in path}


def bipartite_ch2(graph, x, y):
    inner = on_three_step_paths(graph, x, y)
    weight = {z: (1 + len(inner & set(graph[z]))) / (1 + len(set(graph[z]) - inner - {x, y})) for z in inner}
    return sum(math.sqrt(weight[u] * weight[v]) for u, v in three_step_paths(graph, x, y))


UNIPARTITE = {
    "cn": scaled(lambda a, b: 1),
    "aa": peer(nx.adamic_adar_index),
    "ra": peer(nx.resource_allocation_index),
    "jaccard": peer(nx.jaccard_coefficient),
    "pa": peer(nx.preferential_attachment),
    "salton": scaled(lambda a, b: math.sqrt(a * b)),
    "sorenson": scaled(lambda a, b: (a + b) / 2),
    "hpi": scaled(min),
    "hdi": scaled(max),
    "lhn": scaled(lambda a, b: a * b),
    "cra": over_inner_nodes(nx.common_neighbors, lambda degree, inside: inside / degree),
    "ch2": over_inner_nodes(nx.common_neighbors, lambda degree, inside: (1 + inside) / (degree - 1 - inside)),
}
BIPARTITE = {
    "cn": over_inner_nodes(on_three_step_paths, lambda degree, inside: 1),
    "aa": over_inner_nodes(on_three_step_paths, lambda degree, inside: 1 / math.log(degree)),
    "ra": over_inner_nodes(on_three_step_paths, lambda degree, inside: 1 / degree),
    "cra": over_inner_nodes(on_three_step_paths, lambda degree, inside: inside / degree),
    "jaccard": lambda graph, x, y: len(on_three_step_paths(graph, x, y)) / len({*graph[x], *graph[y]} or [0]),
    "pa": peer(nx.preferential_attachment),
    "ch2": bipartite_ch2,
}
LOCAL = {"unipartite": UNIPARTITE, "bipartite": BIPARTITE}


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in KINDS for name in LOCAL[kind]])
def test_local_indices(kind, name):
    matrix = sample(kind)
    check(name, matrix, kind, by_pair(matrix, kind, LOCAL[kind][name]))


@pytest.mark.parametrize("name", ["cra", "ch2"])
def test_hubs_with_more_neighbours_than_a_mask_has_bits(name):
    matrix = random_matrix("unipartite", 700, density=0.02)
    hubs = np.random.default_rng(0).random((2, 698)) < [[0.9], [0.6]]
    matrix[:2, 2:], matrix[2:, :2] = hubs, hubs.T
    graph = nx.from_numpy_array(matrix)
    scores = all_scores(dlinkpred.method(name).fit(network_of(matrix, "unipartite")))
    for x, y in [(x, y) for x in (0, 1, 2) for y in range(3, 700)] + [(0, 1)]:
        assert scores[x, y] == pytest.approx(UNIPARTITE[name](graph, x, y), rel=1e-5)


@pytest.mark.parametrize(
    ("name", "a_d", "b_e"),
    [
        ("cn", 2, 1),
        ("ra", 2 / 3, 1 / 3),
        ("aa", 2 / math.log(3), 1 / math.log(3)),
        ("jaccard", 2 / 3, 1 / 3),
        ("salton", 2 / math.sqrt(6), 1 / math.sqrt(3)),
        ("sorenson", 4 / 5, 1 / 2),
        ("hpi", 1, 1),
        ("hdi", 2 / 3, 1 / 3),
        ("lhn", 1 / 3, 1 / 3),
        ("pa", 6, 3),
        ("cra", 2 / 3, 0),
        ("ch2", 4, 1 / 2),
        ("lp", 2.0002, 1.0001),
        ("act", 1, 8 / 13),
    ],
)
def test_a_kite_worked_by_hand(name, a_d, b_e):
    """The triangles abc and bcd, and the tail de."""
    network = dlinkpred.read(
        [tuple(link) for link in ["ab", "ac", "bc", "bd", "cd", "de"]], kind="unipartite"
    )
    scores = dlinkpred.method(name).fit(network).pairs([("a", "d"), ("b", "e")])["score"].to_pylist()
    assert scores == pytest.approx([a_d, b_e], rel=1e-6)


def test_act_is_the_inverse_of_the_resistance_distance():
    matrix = sample("unipartite")
    graph, expected = nx.from_numpy_array(matrix), np.zeros(matrix.shape)
    for nodes in (nodes for nodes in nx.connected_components(graph) if len(nodes) > 1):
        for x, distances in nx.resistance_distance(graph.subgraph(nodes)).items():
            expected[x, list(distances)] = [distance and 1 / distance for distance in distances.values()]
    check("act", matrix, "unipartite", expected)


def power(degrees, exponent):
    return np.where(degrees > 0, np.maximum(degrees, 1) ** -exponent, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_short_walks(kind):
    matrix = sample(kind)
    a = adjacency(matrix, kind)
    check("lp", matrix, kind, a @ a + 0.01 * a @ a @ a, epsilon=0.01)
    inner, last = a * power(a.sum(0), 0.6), power(a.sum(0), 0.3)
    first = power(a.sum(0), 0.1) if kind == "bipartite" else last
    exponents = {"inner_exponent": 0.6, "source_exponent": 0.1, "target_exponent": 0.3}
    check("l3", matrix, kind, first[:, None] * (inner @ inner @ a) * last, **exponents)


@pytest.mark.parametrize("solved_nodes", [0, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_endless_walks_by_summing_and_by_solving(monkeypatch, kind, solved_nodes):
    monkeypatch.setattr(walks, "_SOLVED_NODES", solved_nodes)
    matrix = sample(kind)
    a = adjacency(matrix, kind)
    one, radius = np.eye(len(a)), np.linalg.eigvalsh(a)[-1]
    for beta in (0.01, 0.8 / radius, 1.7 / radius):
        check("katz", matrix, kind, np.linalg.inv(one - beta * a) - one, 1e-3, beta=beta)
    visits = 0.2 * np.linalg.inv(one - 0.8 * a * power(a.sum(0), 1.0)[:, None])
    check("rwr", matrix, kind, visits + visits.T, 1e-3, restart=0.2)
    for epsilon in (0.5 / radius**2, 3 / radius**2) if kind == "unipartite" else ():
        check("tscn", matrix, kind, np.linalg.solve(one - epsilon * a @ a, a @ a), 1e-3, epsilon=epsilon)


def test_rwr_is_personalized_pagerank():
    graph = nx.karate_club_graph()
    ranks = [nx.pagerank(graph, 0.7, {node: 1}, tol=1e-12, weight=None) for node in graph]
    visits = np.array([[rank[node] for node in graph] for rank in ranks])
    check("rwr", nx.to_numpy_array(graph) > 0, "unipartite", visits + visits.T, restart=0.3)


@pytest.mark.parametrize(("name", "key", "radius"), [("katz", "beta", 149), ("tscn", "epsilon", 149**2)])
def test_default_weights_converge_on_a_dense_network(name, key, radius):
    model = dlinkpred.method(name).fit(network_of(~np.eye(150, dtype=bool), "unipartite"))
    assert model.findings[key] * radius < 1


@pytest.mark.parametrize("solved_nodes", [0, 1000])
def test_lhnii_by_all_eigenpairs_and_by_solving(monkeypatch, solved_nodes):
    monkeypatch.setattr(spectral, "_SOLVED_NODES", solved_nodes)
    matrix = sample("unipartite")
    a, shares = matrix.astype(float), power(matrix.sum(0), 1.0)
    solved = np.linalg.inv(np.eye(len(a)) - 0.99 * a / np.linalg.eigvalsh(a)[-1])
    check("lhnii", matrix, "unipartite", shares[:, None] * solved * shares, 1e-4)


def ridge_scores(matrix, penalty):
    """Each target from all the others, one regression at a time."""
    links, scores = matrix.astype(float), np.zeros(matrix.shape)
    for target in range(matrix.shape[1]):
        others = np.delete(links, target, axis=1)
        gram = others.T @ others + penalty * np.eye(others.shape[1])
        scores[:, target] = others @ np.linalg.solve(gram, others.T @ links[:, target])
    return scores


@pytest.mark.parametrize("most_dense", [0, 1000])
@pytest.mark.parametrize("shape", [(20, 35), (35, 20)])
def test_ease_from_either_side_and_by_all_eigenpairs(monkeypatch, shape, most_dense):
    monkeypatch.setattr(ease, "MOST_DENSE_NODES", most_dense)
    matrix = sample("bipartite", *shape)
    check("ease", matrix, "bipartite", ridge_scores(matrix, 5), 1e-4, regularization=5)


def test_ease_is_made_symmetric():
    scores = ridge_scores(matrix := sample("unipartite"), 5)
    check("ease", matrix, "unipartite", (scores + scores.T) / 2, 1e-4, regularization=5)


def thinned(a, replica):
    """Without the tenth of the links that this replica of spm removes."""
    links, rest = block_of(a), a.astype(float)
    noise = pair_noise(dlinkpred.SPM().seed_for("replica", replica), links.rows(), links.indices, True)
    removed = np.argsort(noise)[: 2 * round(0.1 * a.sum() / 2)]
    rest[links.rows()[removed], links.indices[removed]] = 0
    return rest


@pytest.mark.parametrize("as_factors", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_spm_adds_up_projections_onto_the_eigenspaces_of_thinned_networks(monkeypatch, kind, as_factors):
    matrix = sample(kind)
    a = adjacency(matrix, kind)
    monkeypatch.setattr(dlinkpred.SPM, "dense_nodes", 0 if as_factors else 1000)
    expected = np.zeros_like(a)
    for replica in range(5):
        values, vectors = np.linalg.eigh(thinned(a, replica))
        for value in np.unique(values.round(7)):
            space = vectors[:, values.round(7) == value]
            expected += space @ space.T @ a @ space @ space.T / 5
    check("spm", matrix, kind, expected, 1e-4, replicas=5, eigenpairs=len(a) - 1)


def test_spm_finds_the_leading_eigenspace_in_single_precision(monkeypatch):
    """Six cliques, whose eigenvalues stand far above the others'."""
    matrix = (np.kron(np.eye(6), np.ones((30, 30))) - np.eye(180)) > 0
    matrix |= random_matrix("unipartite", 180, density=0.01)
    monkeypatch.setattr(dlinkpred.SPM, "dense_nodes", 0)
    method = dlinkpred.SPM(replicas=1, eigenpairs=6)
    vectors = np.linalg.eigh(thinned(matrix, 0))[1][:, -6:]
    expected = vectors * np.diag(vectors.T @ matrix @ vectors) @ vectors.T
    np.testing.assert_allclose(all_scores(method.fit(network_of(matrix, "unipartite"))), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["spm", "katz", "rwr", "lhnii", "tscn", "ease", "act"])
def test_rounding_noise_links_no_two_components(name):
    order = np.random.default_rng(0).permutation(40)
    matrix = np.kron(np.eye(2), random_matrix("unipartite", 20, density=0.3))[order][:, order] > 0
    ranked = dlinkpred.method(name).fit(network_of(matrix, "unipartite")).top_k(40).to_pylist()
    assert ranked
    assert all(order[int(row["source"][1:])] // 20 == order[int(row["target"][1:])] // 20 for row in ranked)


@pytest.mark.parametrize(
    ("name", "parameters", "advice"),
    [
        ("act", {}, r"GB.*rwr"),
        ("katz", {"beta": 0.9}, r"GB.*set beta below"),
        ("tscn", {"epsilon": 0.9}, r"GB.*set epsilon below"),
        ("srnmf", {}, r"GB.*nmf-a2"),
        ("mf", {}, r"pairs.*mf-rns"),
    ],
)
def test_a_method_that_cannot_fit_names_its_need_and_a_way_out(monkeypatch, name, parameters, advice):
    monkeypatch.setattr(algebra, "MOST_DENSE_NODES", 10)
    monkeypatch.setattr(srnmf, "_MOST_PAIRS", 100)
    monkeypatch.setattr(mf, "_MOST_PAIRS", 100)
    with pytest.raises(dlinkpred.InputError, match=advice):
        dlinkpred.method(name, **parameters).fit(network_of(sample("unipartite"), "unipartite"))


@pytest.mark.filterwarnings("ignore:An ill-conditioned matrix")
def test_a_weight_on_a_pole_is_refused():
    with pytest.raises(dlinkpred.InputError, match="eigenvalue"):
        dlinkpred.Katz(beta=0.5).fit(network_of(nx.to_numpy_array(nx.cycle_graph(10)) > 0, "unipartite"))

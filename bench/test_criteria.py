"""Criteria and stopping rules. The peers in R need `Rscript` on the path."""

import shutil
import subprocess
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import mannwhitneyu
from sklearn import metrics
from sklearn.metrics import silhouette_score

import cluster_ext as ce
from bench.samples import clustered, separated
from bench.shapes import table

CLOSE = partial(assert_allclose, atol=1e-9)
# NbClust's 26 default indices, by our names, with its own where it follows the definition.
NBCLUST = {
    "krzanowski_lai": "KL",
    "calinski_harabasz": "CH",
    "marriott_second": "Marriot",
    "trace_w_second": "TraceW",
    "ratkowsky_lance": "Ratkowsky",
    "ball_hall": "Ball",
    "frey": "Frey",
    "dunn": "Dunn",
    "sd": "SDindex",
    "d_index": "Dindex",
} | dict.fromkeys(
    [
        "hartigan",
        "ccc",
        "scott_symons",
        "trace_cov_w",
        "trace_winv_b",
        "det_ratio_second",
        "c_index",
        "davies_bouldin",
        "silhouette",
        "duda_hart",
        "pseudo_t2",
        "beale",
        "point_biserial",
        "mcclain_rao",
        "hubert_gamma",
        "s_dbw",
    ]
)


@pytest.fixture
def r_peer(tmp_path):
    """Make a call that evaluates a numeric R expression of X, in a session that is already up."""
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not on the path")
    loop = """
        input <- file("stdin"); open(input); pdf(NULL)
        while (length(line <- readLines(input, 1))) {
            capture.output(value <- eval(parse(text = line)))
            cat(format(as.numeric(value), digits = 15), "\n"); flush(stdout())
        }"""
    (tmp_path / "loop.R").write_text(loop)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen(["Rscript", "loop.R"], **pipes) as session:

        def evaluate(expression):
            print(expression, file=session.stdin, flush=True)
            return np.array(session.stdout.readline().split(), float)

        def peer(package, X, expression):
            np.savetxt(tmp_path / "X.txt", X)
            if not evaluate(f'X <- as.matrix(read.table("X.txt")); require({package})')[0]:
                pytest.skip(f"R has no package {package}")
            return lambda: evaluate(expression)

        yield peer


@pytest.mark.parametrize(
    ("shape", "d", "k"),
    [("groups", 10, 10), ("groups", 2, 10), ("groups", 100, 10), ("uniform", 10, 1000)],
)
def test_silhouette(race, shape, d, k):
    X = table(shape, 10_000, d)
    labels = ce.kmeans(X, k, n_init=1, rng=0).labels
    peers = {"scikit-learn": lambda: silhouette_score(X, labels)}
    race(lambda: ce.criteria.silhouette(X, labels), peers, assert_allclose, target=8)


@pytest.mark.parametrize(
    ("door", "n"), [("array", 150), ("frame", 1500), ("dissimilarity", 3000), ("cosine", 3000)]
)
def test_silhouette_doors(race, door, n):
    X, labels = clustered(n)
    data, options, metric = X, {}, "euclidean"
    if door == "frame":
        data = X = pd.DataFrame(X)
    elif door == "dissimilarity":
        data, X, metric = ce.Dissimilarity(pdist(X)), squareform(pdist(X)), "precomputed"
    elif door == "cosine":
        options["metric"] = metric = door
    peers = {"scikit-learn": lambda: metrics.silhouette_samples(X, labels, metric=metric)}
    race(lambda: ce.criteria.silhouette_samples(data, labels, **options), peers, CLOSE)


@pytest.mark.parametrize("n", [150, 50_000, 500_000])
@pytest.mark.parametrize("name", ["calinski_harabasz", "davies_bouldin"])
def test_criterion(race, name, n):
    X, labels = clustered(n)
    peers = {"scikit-learn": lambda: getattr(metrics, f"{name}_score")(X, labels)}
    race(lambda: getattr(ce.criteria, name)(X, labels), peers, assert_allclose)


def scatter(X):
    return np.cov(X.T, bias=True) * len(X)


@pytest.mark.parametrize("n", [150, 20_000, 200_000])
def test_18_other_criteria_of_coordinates(race, n):
    X, labels = clustered(n, k=2)
    names = """ball_hall ccc d_index det_ratio log_ss_ratio marriott r_squared ratkowsky_lance s_dbw
        scott_symons trace_cov_w trace_w trace_winv_b beale duda_hart generalized_distance log_p
        pseudo_t2"""
    W = scatter(X[labels == 0]) + scatter(X[labels == 1])

    def check(found):
        assert np.isfinite(list(found.values())).all()
        assert_allclose(found["duda_hart"], W.trace() / scatter(X).trace())
        assert_allclose(found["det_ratio"], np.linalg.det(scatter(X)) / np.linalg.det(W))

    race(lambda: {name: getattr(ce.criteria, name)(X, labels) for name in names.split()}, {}, check)


def plain_sums(X, labels):
    d, apart = pdist(X), pdist(labels[:, None]) > 0
    within, between = d[~apart], d[apart]
    centers = np.array([X[labels == g].mean(axis=0) for g in range(labels.max() + 1)])
    r = np.corrcoef([d, apart, pdist(centers[labels])])[0]
    return r[1], r[2], within.mean() / between.mean(), between.min() / within.max()


def plain_ranks(X, labels):
    d, apart = pdist(X), pdist(labels[:, None]) > 0
    within, ordered = d[~apart], np.sort(d)
    least, most = ordered[: len(within)].sum(), ordered[-len(within) :].sum()
    discordant, mixed = mannwhitneyu(within, d[apart]).statistic, len(within) * apart.sum()
    comparisons, lead = len(d) * (len(d) - 1) / 2, mixed - 2 * discordant
    c_index = (within.sum() - least) / (most - least)
    return lead / mixed, discordant / comparisons, lead / np.sqrt(mixed * comparisons), c_index


@pytest.mark.parametrize("n", [200, 2000])
@pytest.mark.parametrize("kind", ["sums", "ranks"])
def test_4_criteria_of_pairs(race, kind, n):
    X, labels = clustered(n)
    names, plain = {
        "sums": (["point_biserial", "hubert_gamma", "mcclain_rao", "dunn"], plain_sums),
        "ranks": (["gamma", "g_plus", "tau", "c_index"], plain_ranks),
    }[kind]
    peers = {"SciPy and NumPy": lambda: plain(X, labels)}
    race(lambda: [getattr(ce.criteria, name)(X, labels) for name in names], peers, assert_allclose)


@pytest.mark.parametrize(
    ("name", "n"),
    [("gap", 5000), *((name, n) for name in ("perturbation", "wong_schaack") for n in (200, 2000))],
)
def test_rule_that_clusters_again(race, name, n):
    X, _ = separated(n)
    race(lambda: getattr(ce.criteria, name)(X, rng=0).k, {}, partial(assert_allclose, desired=3))


@pytest.mark.parametrize(("method", "n"), [("ward", 2000), ("kmeans", 2000)])
def test_classic_rules(race, method, n):
    X, _ = separated(n)
    ks = range(2, 16)
    race(
        lambda: ce.choose_k(X, method, ks=ks, rules="classic", rng=0).k,
        {},
        partial(assert_allclose, desired=3),
    )


def test_nbclust_26_indices(race, r_peer):
    X = table("groups", 500, 10)
    shared = {ours: theirs for ours, theirs in NBCLUST.items() if theirs}
    columns = ", ".join(map(repr, shared.values()))
    call = f'NbClust(X, min.nc = 2, max.nc = 15, method = "ward.D2")$All.index[, c({columns})]'

    def check(ours, theirs):  # NbClust rounds to four decimals
        assert_allclose(ours[list(shared)].to_numpy().T.ravel(), theirs, rtol=1e-6, atol=1e-4)

    race(
        lambda: ce.choose_k(X, ks=range(2, 16), rules=NBCLUST).values,
        {"NbClust": r_peer("NbClust", X, call)},
        check,
        target=200,
    )


def test_gap_100_references(race, r_peer):
    X = table("groups", 500, 10)
    ward = 'function(x, k) list(cluster = cutree(hclust(dist(x), "ward.D2"), k))'
    call = (
        f'clusGap(X, {ward}, K.max = 15, B = 100, d.power = 2, spaceH0 = "original")$Tab[, "gap"]'
    )
    race(
        lambda: ce.criteria.gap(X, ks=range(1, 16), rng=0).gap,
        {"cluster::clusGap": r_peer("cluster", X, call)},
        lambda ours, theirs: assert_allclose(ours, theirs, atol=0.02),
        target=100,
    )


@pytest.mark.parametrize("n", [500, 10_000, 100_000])
def test_default_choice(race, n):
    X = table("groups", n, 10)
    race(lambda: ce.choose_k(X, rng=0).k, {}, lambda k: assert_allclose(k, 10))

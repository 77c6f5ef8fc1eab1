"""Calls large enough to start threads, for tests that compare their bits across conditions."""

import hashlib

import numpy as np

import cluster_ext as ce

X = np.random.default_rng(0).normal(size=(20000, 8))
WIDE = np.random.default_rng(1).integers(0, 3, (4100, 80))
CALLS = {
    "pdist": lambda **kw: ce.distance.pdist(X[:1500], "minkowski", p=2.5, **kw),
    "cdist": lambda **kw: ce.distance.cdist(X, X[:50], "correlation", **kw),
    "boruvka": lambda **kw: ce.hierarchy.linkage(X[:, :3].round(1), "single", **kw),
    "prim": lambda **kw: ce.hierarchy.linkage(WIDE, "single", "hamming", **kw),
    "chain": lambda **kw: ce.hierarchy.linkage(X[:4000].round(), "average", **kw),
    "stages": lambda **kw: ce.hierarchy.linkage(X[:, :6].round(1), "average", **kw),
    "expanded": lambda **kw: ce.hierarchy.linkage(WIDE / 3, "average", **kw),
    "stored stages": lambda **kw: ce.hierarchy.linkage(ce.distance.pdist(WIDE), "ward", **kw),
    "square": lambda **kw: ce.hierarchy.linkage(WIDE[:300], "centroid", **kw),
    "points behind": lambda **kw: ce.hierarchy.linkage(
        ce.distance.pdist(WIDE[:2100, :9]), "centroid", **kw
    ),
    "wide ward": lambda **kw: ce.hierarchy.linkage(WIDE, "ward", **kw),
    "queue": lambda **kw: ce.hierarchy.linkage(ce.distance.pdist(WIDE[:1500]), "median", **kw),
    "ward": lambda **kw: ce.hierarchy.linkage(X, "ward", **kw),
    "wide centroid": lambda **kw: ce.hierarchy.linkage(WIDE, "centroid", **kw),
    "kmeans": lambda **kw: ce.kmeans(X, 20, n_init=1, rng=0, **kw).centers,
}


def digest(name, workers=None):
    return hashlib.sha256(CALLS[name](workers=workers).tobytes()).hexdigest()


def digests():
    return {name: digest(name) for name in CALLS}


if __name__ == "__main__":
    print(digests())

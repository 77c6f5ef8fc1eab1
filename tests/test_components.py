import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.decomposition import PCA

import cluster_ext as ce
from tests.samples import B, R


@pytest.mark.parametrize("X", [B, R(0).normal(size=(6, 30)), np.c_[B, B[:, 0] + B[:, 1]]])
def test_against_scikit_learn(X):
    Z = zscore(X, ddof=1)
    found, pca = ce.principal_components(X), PCA(np.linalg.matrix_rank(Z), svd_solver="full")
    assert_allclose(found, pca.fit_transform(Z), atol=1e-9)
    assert_allclose(found.eigenvalues, pca.explained_variance_)
    assert_allclose(found.explained, pca.explained_variance_ratio_)


@pytest.mark.parametrize("shape", [(250, 400), (400, 250)])
def test_a_few_components_of_many_columns(shape):
    X = R(0).normal(size=shape)
    found, pca = ce.principal_components(X, 2), PCA(2, svd_solver="full")
    assert_allclose(found, pca.fit_transform(zscore(X, ddof=1)), atol=1e-8)
    assert_allclose(found.explained, pca.explained_variance_ratio_)


def test_the_least_axes_of_a_wide_table_are_orthogonal():
    X = R(0).normal(size=(8, 8)) * np.logspace(0, -5, 8) @ R(1).normal(size=(8, 40))
    found = ce.principal_components(X)
    assert_allclose(found.axes.T @ found.axes, np.eye(7), atol=1e-12)
    assert_allclose(found.inverse_transform(), X, atol=1e-10)


def test_kaufmans_variants():
    assert_allclose(pdist(ce.principal_components(B, exponent=0)), pdist(B, "mahalanobis"))
    assert_allclose(pdist(ce.principal_components(B)), pdist(B, "seuclidean"))
    iris = ce.datasets.iris().iloc[:, :4]
    weighted = ce.principal_components(iris, "kaiser", exponent=1)
    assert_allclose(weighted.std(axis=0, ddof=1), [2.918498], rtol=1e-6)


def test_new_rows_inverse_and_names():
    frame = pd.DataFrame(B, np.arange(100) + 5, list("abcdefgh"))
    found = pickle.loads(pickle.dumps(ce.principal_components(frame, exponent=1)))
    assert_allclose(found.transform(frame[:4]), found[:4], atol=1e-12)
    assert_allclose(found.inverse_transform(), B, atol=1e-12)
    assert (found.to_frame().index[0], found.columns[0]) == (5, "PC1")
    loading = found.loadings.to_frame().loc["c", "PC2"]
    assert loading == pytest.approx(np.corrcoef(B[:, 2], found["PC2"])[0, 1])


def test_bad_input():
    for X, keep, message in [(B, 9, "rank 8"), (B, "most", "keep must be"), (B[:1], 1, "two rows")]:
        with pytest.raises(ValueError, match=message):
            ce.principal_components(X, keep)
    with pytest.warns(RuntimeWarning), pytest.raises(ValueError, match="varies"):
        ce.principal_components(np.ones((4, 2)))

"""Cliques and clubs of a graph: a matrix of bits, in which every object is its own neighbour."""

import sys
from heapq import heappop, heappush
from itertools import islice

import numpy as np

from ..._core.bit_graphs import followed_by, subgraph
from ..._core.clique_search import Cliques

_TRIES_PER_CLUSTER = 2  # sets that the search for two-diameter clusters may try, under its cap


def too_many_clusters(max_clusters: int) -> ValueError:
    return ValueError(
        f"there are more than max_clusters={max_clusters:,} clusters at this level, and their "
        "number can grow exponentially: lower the level, or raise max_clusters"
    )


def maximal_cliques(graph: np.ndarray, max_clusters: int) -> list[np.ndarray]:
    cliques = list(islice(Cliques(graph), min(max_clusters + 1, sys.maxsize)))
    if len(cliques) > max_clusters:
        raise too_many_clusters(max_clusters)
    return cliques


def within_links(graph: np.ndarray, links: int) -> np.ndarray:
    """Which pairs are at most `links` >= 1 links apart, by repeated squaring."""
    reach = graph
    for digit in f"{min(links, len(graph)):b}"[1:]:
        reach = followed_by(reach, reach)
        if digit == "1":
            reach = followed_by(graph, reach)
    return reach


def maximal_two_clubs(graph: np.ndarray, max_clusters: int) -> list[np.ndarray]:
    """The maximal sets in which any two members are linked, or share a neighbour in the set.

    Such a set within S is a clique of "at most two links apart within S". So S either qualifies or
    gives way to those cliques. Larger sets go first, so that one inside no earlier find is maximal.
    """
    clubs: list[np.ndarray] = []
    clubs_of = [0] * len(graph)  # each object's clubs, as the bits of an integer
    queue = [(-len(graph), np.arange(len(graph)).tobytes())]
    seen: set[bytes] = set()
    while queue:
        members = np.frombuffer(heappop(queue)[1], np.intp)
        if _share_a_club(members, clubs_of):
            continue
        for clique in Cliques(within_links(subgraph(graph, members), 2)):
            if len(clique) == len(members):
                for member in members.tolist():
                    clubs_of[member] |= 1 << len(clubs)
                clubs.append(members)
                if len(clubs) > max_clusters:
                    raise too_many_clusters(max_clusters)
            elif (key := members[clique].tobytes()) not in seen:
                seen.add(key)
                heappush(queue, (-len(clique), key))
                if len(seen) > _TRIES_PER_CLUSTER * max_clusters:
                    raise ValueError(
                        f"this level needs a search of more than {len(seen) - 1:,} sets, which is "
                        "twice max_clusters: lower the level, or raise max_clusters"
                    )
    return clubs


def _share_a_club(members: np.ndarray, clubs_of: list[int]) -> bool:
    shared = -1
    for member in members.tolist():
        shared &= clubs_of[member]
        if not shared:
            return False
    return True

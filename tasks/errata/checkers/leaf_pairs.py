"""Valid: leaves removed in pairs, always leaving a perfect matching, at the greatest distances.

Root the tree at a centroid. The total distance is at most the sum of the depths, and that bound can
always be met, so the path of every pair must pass through the root. A perfect matching survives
just when that path alternates between matched and unmatched edges, which then trade places.
"""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


class Tree:
    """A rooted tree. A vertex's branch is the child of the root above it; the root's is 0."""

    def __init__(self, neighbours: list[list[int]], root: int) -> None:
        self.root = root
        self.order = [root]
        self.parent = [0] * len(neighbours)
        self.depth = [0] * len(neighbours)
        self.branch = [0] * len(neighbours)
        self.size = [1] * len(neighbours)
        for vertex in self.order:
            for child in neighbours[vertex]:
                if child != self.parent[vertex]:
                    self.parent[child] = vertex
                    self.depth[child] = self.depth[vertex] + 1
                    self.branch[child] = self.branch[vertex] or child
                    self.order.append(child)
        for vertex in reversed(self.order):
            self.size[self.parent[vertex]] += self.size[vertex]


class Matching:
    """The perfect matching, kept by heavy chains, since walking each path would be quadratic.

    The edge above a vertex is matched if its subtree is odd. Its phase is that bit plus its depth,
    modulo 2, so a path to the root alternates when all its edges have one phase. A chain keeps the
    phase at its top, and a stack of the depths below which the phase changes, shallowest last.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.phase = [(size + depth) % 2 for size, depth in zip(tree.size, tree.depth, strict=True)]
        self.top = list(range(len(tree.size)))
        for vertex in tree.order[1:]:
            parent = tree.parent[vertex]
            if parent != tree.root and 2 * tree.size[vertex] > tree.size[parent]:
                self.top[vertex] = self.top[parent]
        self.changes: list[list[int]] = [[] for _ in self.top]
        for vertex in reversed(tree.order):
            parent = tree.parent[vertex]
            if self.top[vertex] != vertex and self.phase[vertex] != self.phase[parent]:
                self.changes[self.top[vertex]].append(tree.depth[parent])

    def flip(self, leaf: int) -> bool:
        """Flip the path from a leaf to the root. False if it does not alternate."""
        phase = (1 + self.tree.depth[leaf]) % 2
        vertex = leaf
        while vertex != self.tree.root:
            top, depth = self.top[vertex], self.tree.depth[vertex]
            changes = self.changes[top]
            if self.phase[top] != phase or (changes and changes[-1] < depth):
                return False
            self.phase[top] ^= 1
            if changes and changes[-1] == depth:
                changes.pop()
            else:
                changes.append(depth)
            vertex = self.tree.parent[top]
        return True


def check(given: str, expected: str, answer: str) -> bool:
    n, *ends = map(int, given.split())
    removals = integers(answer, n)
    if sorted(removals) != list(range(1, n + 1)):
        return False
    neighbours: list[list[int]] = [[] for _ in range(n + 1)]
    for a, b in zip(ends[::2], ends[1::2], strict=False):
        neighbours[a].append(b)
        neighbours[b].append(a)
    size = Tree(neighbours, 1).size
    centroid = min((v for v in range(1, n + 1) if 2 * size[v] > n), key=size.__getitem__)
    tree = Tree(neighbours, centroid)
    matching = Matching(tree)

    degree = list(map(len, neighbours))
    for u, v in zip(removals[::2], removals[1::2], strict=True):
        if degree[u] != 1 or degree[v] != 1 or tree.branch[u] == tree.branch[v]:
            return False
        # The two halves of the path must alternate where they meet, too.
        if (tree.depth[u] + tree.depth[v]) % 2 == 0 or not (matching.flip(u) and matching.flip(v)):
            return False
        degree[tree.parent[u]] -= 1
        degree[tree.parent[v]] -= 1
    return True

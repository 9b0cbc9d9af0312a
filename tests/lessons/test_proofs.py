"""The reasoner, justifications and hitting sets, against brute force."""

from itertools import compress, product

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

import faithlab
from faithlab.lessons.justifications import (
    hitting_sets,
    holds,
    is_justification,
    justifications,
    shrink,
)
from faithlab.lessons.proofs import RULES, STATEMENTS, only_these
from faithlab.lessons.reasoner import Reasoner, derive, proof

PATHS = ["path(?x, ?y) if edge(?x, ?y)", "path(?x, ?z) if path(?x, ?y) and edge(?y, ?z)"]


def every_mask(parts):
    return np.array(list(product([False, True], repeat=parts)))


def as_sets(masks):
    return sorted(tuple(np.flatnonzero(mask)) for mask in masks)


def minimal(masks):
    sets = [set(members) for members in as_sets(masks)]
    return sorted(tuple(sorted(s)) for s in sets if not any(other < s for other in sets))


@pytest.mark.parametrize("seed", range(4))
def test_recursive_rules_match_graph_reachability_on_every_subset(seed):
    pairs = np.random.default_rng(seed).permutation(np.argwhere(~np.eye(4, dtype=bool)))[:6]
    statements = [*(f"edge({a}, {b})" for a, b in pairs), *PATHS]

    def reachable(kept):
        graph = np.zeros((4, 4))
        graph[tuple(pairs[kept].T)] = 1
        return np.isfinite(shortest_path(graph)) & ~np.eye(4, dtype=bool)

    wanted = reachable(np.ones(6, dtype=bool))
    goals = [f"path({a}, {b})" for a, b in np.argwhere(wanted)]
    model = Reasoner(statements, goals)
    for kept in every_mask(6):
        masks = np.tile([*kept, True, True], (len(goals), 1))
        assert (model(np.arange(len(goals)), masks) == reachable(kept)[wanted]).all()
    for example, goal in enumerate(goals):
        assert holds(model, example, model.mask(proof(statements, goal))).item()


def test_replaying_steps_equals_reasoning_afresh():
    statements = ["edge(a, b)", "edge(b, a)", "edge(b, c)", "edge(a, c)", "path(a, b)", *PATHS]
    model, masks = Reasoner(statements, ["path(a, c)"]), every_mask(7)
    afresh = [bool(proof(list(compress(statements, mask)), "path(a, c)")) for mask in masks]
    assert holds(model, 0, masks).tolist() == afresh


def test_matching_respects_constants_repeated_variables_and_arity():
    facts = ["p(a, a)", "p(a, b)", "p(c)", "q(b, b)"]
    steps = derive([*facts, "same(?x) if p(?x, ?x)", "to_b(?x) if p(?x, b)", "one(?x) if p(?x)"])
    derived = {step.conclusion for step in steps if step.premises}
    assert derived == {("same", "a"), ("to_b", "a"), ("one", "c")}


@pytest.mark.parametrize("seed", range(20))
def test_justifications_and_hitting_sets_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    routes = rng.random((rng.integers(1, 6), 7)) < 0.4

    def predict(examples, keep):
        return (keep[:, None] >= routes).all(axis=2).any(axis=1).astype(float)

    model, masks = faithlab.Erasable(predict, [7]), every_mask(7)
    found = justifications(model, 0)
    assert as_sets(found) == minimal(masks[predict(None, masks) == 1])
    assert as_sets(hitting_sets(found)) == minimal(masks[predict(None, ~masks) == 0])
    assert as_sets(m for m in masks if is_justification(model, 0, m)) == as_sets(found)


def test_a_prediction_that_needs_nothing_has_the_empty_justification_and_no_hitting_set():
    model = faithlab.Erasable(lambda examples, keep: np.full(len(keep), 0.9), [2])
    found = justifications(model, 0)
    assert found.tolist() == [[False, False]]
    assert hitting_sets(found).shape == (0, 2)


def test_a_shorter_example_of_class_0_and_a_tie():
    model = faithlab.Erasable(lambda examples, keep: 0.5 - 0.1 * keep.sum(axis=1), [3, 2], target=0)
    assert as_sets(justifications(model, 1)) == [(0,), (1,)]


def scores(model, mask):
    result = faithlab.audit_erasable(model, {"cited": [mask]}, bins=[])["cited"]
    return result.comprehensiveness.mean, result.sufficiency.mean


def test_a_lone_proof_passes_both_tests():
    goal = "grandAdvisor(alice, carol)"
    model, trace = Reasoner(STATEMENTS, [goal]), proof(STATEMENTS, goal)
    assert trace == ["advises(alice, bob)", "advises(bob, carol)", RULES["grand-advisor rule"]]
    assert scores(model, model.mask(trace)) == (1, 0)


def test_with_two_proofs_a_justification_is_sufficient_and_not_comprehensive():
    model = Reasoner(STATEMENTS, ["influenced(bob, carol)"])
    found = justifications(model, 0)
    assert sorted(found.sum(axis=1)) == [2, 4]
    assert [scores(model, mask) for mask in found] == [(0, 0)] * 2
    assert [scores(model, mask) for mask in hitting_sets(found)] == [(1, 1)] * 8


def test_switches_erase_only_the_chosen_statements():
    model = Reasoner(STATEMENTS, ["influenced(bob, carol)"])
    few = only_these(model, [RULES["advising rule"], "cites(p2, p1)"])
    assert few.parts == [["cites(p2, p1)", "advising rule"]]
    assert few([0] * 4, every_mask(2)).tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("statements", "goals", "message"),
    [
        (["p(a"], ["p(a)"], "cannot read 'p\\(a'"),
        (["p(a) and q(a)"], ["p(a)"], "cannot read"),
        (["p(a)", "q(?y) if p(?x)"], ["p(a)"], "no condition gives \\?y a value"),
        (["p(a)"], ["p(?x)"], "no condition gives \\?x a value"),
        (["p(a)"], ["p(a) if p(a)"], "a goal must be a fact"),
        (["p(a)"], ["p(b)"], "p\\(b\\) does not follow"),
        (["p(a)"], [], "no examples"),
        (["p(a)"], "p(a)", "list of strings"),
    ],
)
def test_bad_knowledge_bases_are_named(statements, goals, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Reasoner(statements, goals)


def test_bad_sets_are_named():
    model = Reasoner(["p(a)", "p(b)"], ["p(a)"])
    with pytest.raises(ValueError, match=r"does not hold \['p\(c\)'\]"):
        model.mask(["p(c)"])
    with pytest.raises(ValueError, match="hold no justification"):
        shrink(model, 0, [False, True])
    with pytest.raises(ValueError, match="boolean array"):
        hitting_sets(np.array([[0, 1]]))
    with pytest.raises(ValueError, match="too many to list"):
        hitting_sets(np.repeat(np.eye(20, dtype=bool), 2, axis=1))

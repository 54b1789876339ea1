import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from hilum_training.graphs import run, session
from hilum_training.heads import fit_head
from hilum_training.targets import Targets
from hilum_training.trees.boosting import BoostingSettings, fit_boosted
from hilum_training.trees.forest import ForestSettings, fit_forest
from hilum_training.trees.inputs import TreeInputs, summaries
from hilum_training.trees.node import at_or_under

ROWS = 600
RANDOM = np.random.default_rng(0)
INPUTS = RANDOM.normal(size=(ROWS, 6)).astype(np.float32)
PRESENT = (INPUTS[:, :2] + RANDOM.normal(size=(ROWS, 2)) > 0.5).astype(np.float32)
ONES = np.ones(ROWS, np.float32)
PLAIN = Targets(PRESENT, np.ones_like(PRESENT), np.zeros_like(PRESENT))


def forest(inputs, targets, reading=None):
    return fit_forest(inputs, targets, ONES, reading or TreeInputs(6), ForestSettings(20, 6, 2, 5), 0)


def boosted(inputs, targets, reading=None):
    return fit_boosted(inputs, targets, ONES, reading or TreeInputs(6), BoostingSettings(20, 3, 0.3), 0)


def test_an_unpenalised_head_is_scikit_learns_logistic_regression():
    weights = np.linspace(0.5, 2, ROWS, dtype=np.float32)
    head = fit_head(INPUTS, PLAIN, weights, 0)
    judge = LogisticRegression(C=1e9).fit(INPUTS, PRESENT[:, 1], weights)
    assert head.logits(INPUTS)[:, 1] == pytest.approx(judge.decision_function(INPUTS), abs=0.01)


def test_a_third_class_leaves_the_odds_of_the_other_two():
    known = np.ones_like(PRESENT)
    known[::2] = 0
    head = fit_head(INPUTS, Targets(PRESENT * known, known, 1 - known), ONES, 0)
    assert (1 / (1 + np.exp(-head.logits(INPUTS)))).mean(0) == pytest.approx(PRESENT.mean(0), abs=0.04)


@pytest.mark.parametrize("fit", [forest, boosted])
def test_trees_do_not_count_an_unknown_label_as_absent(fit):
    known = np.ones_like(PRESENT)
    known[::2, 0] = 0
    model = fit(INPUTS, Targets(PRESENT * known, known, 0 * known))
    assert model.predict(INPUTS).mean(0) == pytest.approx(PRESENT.mean(0), abs=0.04)
    assert run(session(model.graph()), INPUTS) == pytest.approx(model.predict(INPUTS), abs=1e-5)


@pytest.mark.parametrize("fit", [forest, boosted])
def test_trees_split_neighbouring_floats_as_their_graphs_do(fit):
    base = np.float32(1000)
    inputs = base + np.spacing(base) * np.round(INPUTS * 2)
    model = fit(inputs, PLAIN)
    assert model.predict(inputs).std() > 0.1
    assert run(session(model.graph()), inputs) == pytest.approx(model.predict(inputs), abs=1e-5)


@pytest.mark.parametrize("fit", [forest, boosted])
def test_one_finding_and_trees_without_a_split_still_export(fit):
    inputs = np.zeros_like(INPUTS)
    model = fit(inputs, Targets(PRESENT[:, :1], PLAIN.known[:, :1], PLAIN.doubtful[:, :1]))
    assert run(session(model.graph()), inputs[:1]) == pytest.approx(np.array([[PRESENT[:, 0].mean()]]), abs=0.02)


@pytest.mark.parametrize("fit", [forest, boosted])
def test_trees_on_summaries_match_their_graphs_on_the_rows_that_set_the_thresholds(fit):
    model = fit(INPUTS, PLAIN, summaries(INPUTS, fit_head(INPUTS, PLAIN, ONES, 1).weights))
    assert run(session(model.graph()), INPUTS) == pytest.approx(model.predict(INPUTS), abs=1e-5)


def test_a_threshold_becomes_the_greatest_float32_not_over_it():
    exact = np.random.default_rng(1).normal(size=1000)
    rounded = at_or_under(exact)
    assert (rounded <= exact).all()
    assert (np.nextafter(rounded, np.float32(np.inf)) > exact).all()

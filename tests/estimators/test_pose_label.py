import numpy as np
import pytest
from hypothesis import given
from sklearn.neighbors import KNeighborsClassifier

from realtime.estimators.pose_label import (
    FRONT,
    LEFT,
    NO_LABEL,
    RIGHT,
    Exemplars,
    classify_neighbors,
    compute_jaw_features,
    reconcile_label,
)
from support.strategies import generators


def extract_features(jaw, eye_line=(1.0, 0.0)):
    out = np.empty(24, np.float32)
    compute_jaw_features(np.float32(jaw), np.arange(len(jaw)), eye_line, out)
    return out


def classify_query(features, labels, query, previous_label=NO_LABEL):
    exemplars = Exemplars(np.float32(features).T.copy(), np.int8(labels))
    return classify_neighbors(
        exemplars, np.float32(query), previous_label, np.empty(len(labels), np.float32)
    )


@given(generators)
def test_features_match_wu_equations(rng):
    jaw = rng.normal(size=(13, 2))
    pairs = [(1, 2), (13, 12), (2, 3), (12, 11), (3, 4), (11, 10)]
    pairs += [(4, 5), (10, 9), (5, 6), (9, 8), (6, 7), (8, 7)]
    expected = np.array([jaw[i - 1] - jaw[j - 1] for i, j in pairs]).T.ravel()
    np.testing.assert_allclose(extract_features(jaw), expected, atol=1e-5)


@given(generators)
def test_features_are_invariant_to_similarity(rng):
    jaw, (a, b) = rng.normal(size=(17, 2)), rng.uniform(1, 9, 2).tolist()
    transformed = jaw @ [[a, b], [-b, a]] + 40
    np.testing.assert_allclose(
        extract_features(transformed, (a, b)), extract_features(jaw), atol=1e-4
    )


def test_seventeen_points_are_resampled_evenly():
    straight = np.column_stack([np.linspace(0, 12, 17), np.zeros(17)])
    np.testing.assert_allclose(extract_features(straight)[:12], [-1, 1] * 6, atol=1e-5)


@given(generators)
def test_vote_matches_scikit_learn(rng):
    features, query = rng.normal(size=(61, 12)), rng.normal(size=12)
    labels = rng.choice([LEFT, RIGHT] if rng.random() < 0.5 else [FRONT, RIGHT], 61)
    expected = KNeighborsClassifier(5).fit(features, labels).predict([query])[0]
    assert classify_query(features, labels, query) == expected


def test_label_has_hysteresis_at_boundary():
    yaws = np.arange(0, 40, 0.5)
    features, labels = yaws[:, None], np.where(yaws > 20, RIGHT, FRONT)
    history = [FRONT]
    for yaw in [19, 21.5, 19, 21.5, 25, 19, 21, 19, 15]:
        history.append(classify_query(features, labels, [yaw], history[-1]))
    assert history == [FRONT] * 5 + [RIGHT] * 4 + [FRONT]


@pytest.mark.parametrize(
    ("label", "yaw", "expected"),
    [
        (FRONT, 80, RIGHT),
        (LEFT, 24, RIGHT),
        (RIGHT, -15, FRONT),
        (FRONT, 24, FRONT),
        (LEFT, -17, LEFT),
    ],
)
def test_label_agrees_with_yaw(label, yaw, expected):
    assert reconcile_label(label, float(yaw)) == expected

import numpy as np
import pytest

from realtime.geometry.shape_model import compute_mean_distance, normalize_shapes
from realtime.geometry.similarity import transform_shape
from realtime.tracking.smoothing import create_smoothing_state, smooth_shape

MEAN = np.float32(normalize_shapes(np.random.default_rng(0).normal(size=(68, 2))))
RADIUS = 60.0


def compute_errors(trajectory, frame_rate, noise=0.0, seconds=3):
    """Return the mean error of the smoothed points in each frame, in pixels."""
    rng, out, result = np.random.default_rng(1), np.empty_like(MEAN), []
    state = create_smoothing_state(MEAN, transform_shape((RADIUS, 0.0, trajectory(0.0), 0.0), MEAN))
    for timestamp in np.arange(1, seconds * frame_rate) / frame_rate:
        ground_truth = transform_shape((RADIUS, 0.0, float(trajectory(timestamp)), 0.0), MEAN)
        smooth_shape(
            state,
            MEAN,
            np.float32(ground_truth + rng.normal(0, noise, ground_truth.shape)),
            1 / frame_rate,
            out,
        )
        result.append(compute_mean_distance(out, ground_truth))
    return np.array(result)


def test_static_noise_is_more_than_halved():
    unfiltered_error = 0.15 * np.sqrt(np.pi / 2)
    assert compute_errors(lambda _: 0.0, 30, noise=0.15).mean() < unfiltered_error / 2


@pytest.mark.parametrize("frame_rate", [10, 30, 120])
def test_oscillation_lags_under_3_milliseconds(frame_rate):
    mean_speed = 4 * 30
    lag_error = compute_errors(
        lambda timestamp: 30 * np.sin(2 * np.pi * timestamp), frame_rate
    ).mean()
    assert lag_error / mean_speed < 0.003  # seconds


def test_constant_velocity_has_no_lag():
    assert compute_errors(lambda timestamp: 3 * timestamp, 30, seconds=6)[-1] < 0.02


def test_step_passes_immediately():
    assert compute_errors(lambda timestamp: 20.0 * (timestamp > 1), 30).max() < 0.3

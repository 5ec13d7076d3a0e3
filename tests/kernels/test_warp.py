import numpy as np
from hypothesis import given
from scipy import ndimage
from skimage.transform import PiecewiseAffineTransform

from realtime.kernels.sampling import as_kernel_image
from realtime.kernels.warp import build_mesh, extract_texture, texture_to_image
from support.strategies import generators


@given(generators)
def test_warp_matches_scikit_image(rng):
    image = rng.integers(256, size=(50, 50), dtype=np.uint8)
    reference = rng.uniform(0, 29, (12, 2))
    vertices = np.float32(reference + 10 + rng.normal(0, 2, reference.shape))
    mesh = build_mesh(reference, 30, 30)
    rows, columns = np.nonzero(texture_to_image(mesh, np.ones(mesh.pixel_count)))
    transform = PiecewiseAffineTransform()
    if hasattr(transform, "from_estimate"):
        transform = transform.from_estimate(reference, vertices)
    else:
        transform.estimate(reference, vertices)
    xs, ys = transform(np.column_stack([columns, rows])).T
    expected = ndimage.map_coordinates(image * 1.0, [ys, xs], order=1, mode="nearest")
    texture = extract_texture(mesh, as_kernel_image(image), vertices)
    np.testing.assert_allclose(texture, expected, atol=0.5)

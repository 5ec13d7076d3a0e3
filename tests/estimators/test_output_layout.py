import numpy as np

from realtime.estimators.output_layout import OutputSpec, allocate_slices, build_mirror_transform


def test_mirror_transform_applies_each_spec_within_its_slice():
    specs = [OutputSpec(2, negated=[1]), OutputSpec(3, swapped=[(0, 2)])]
    order, signs = build_mirror_transform(specs)
    assert allocate_slices(specs) == [slice(0, 2), slice(2, 5)]
    assert (np.array([1, 2, 3, 4, 5])[order] * signs).tolist() == [1, -2, 5, 4, 3]

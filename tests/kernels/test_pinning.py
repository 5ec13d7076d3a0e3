import pickle
from typing import NamedTuple

import numpy as np

from realtime.kernels.jit import leaf_kernel
from realtime.kernels.pinning import pin_value


class Record(NamedTuple):
    matrix: np.ndarray
    missing: None
    numbers: tuple
    is_set: bool


@leaf_kernel
def read_record(pinned):
    record = pinned.value
    return record.matrix[1, 2], record.matrix.shape, record.numbers, record.is_set


def test_kernel_reads_every_field_and_later_writes():
    record = Record(np.zeros((2, 3), np.float32), None, (-7, 0.1, np.float32(2.5)), True)
    pinned = pin_value(record)
    copy = pickle.loads(pickle.dumps(pinned))
    record.matrix[1, 2] = 9
    assert read_record(pinned) == (9, (2, 3), (-7, 0.1, 2.5), True)
    assert read_record(copy)[0] == 0

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
type Mask = NDArray[np.bool_]
# What a fit returns and a model version stores: numeric and finite, under names that are valid file names.
type Arrays = Mapping[str, NDArray[Any]]

"""The fake engines' model stores. They import NumPy, which `fake_engines` must not do while Django starts."""

from recsite.engines.store import ModelStore

first_store = ModelStore("first", lambda version: version.metadata["summary"])
second_store = ModelStore("second", lambda version: version.metadata["summary"])

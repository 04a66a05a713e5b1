import threading

import numpy as np
import pytest

from recsite.engines.store import ModelArtifact, ModelStore


def sum_numbers(version):
    return int(version.arrays["numbers"].sum())


def make_artifact(*numbers):
    return ModelArtifact({"numbers": np.array(numbers)})


def list_version_directories(model_store):
    return sorted(path for path in model_store.directory.iterdir() if path.is_dir())


@pytest.fixture
def model_store():
    model_store = ModelStore("fake", sum_numbers)
    model_store.publish_version(make_artifact(1, 2))
    return model_store


def test_a_reader_loads_a_new_version_without_a_restart(model_store):
    reader_store = ModelStore("fake", sum_numbers)
    assert reader_store.get_model() == 3
    model_store.publish_version(make_artifact(4))
    assert reader_store.get_model() == 4


def test_the_old_version_serves_while_the_new_one_loads(model_store):
    load_started, load_released = threading.Event(), threading.Event()

    def load_model(version):
        if sum_numbers(version) == 4:
            load_started.set()
            load_released.wait(30)
        return sum_numbers(version)

    reader_store = ModelStore("fake", load_model)
    reader_store.get_model()
    model_store.publish_version(make_artifact(4))
    loader_thread = threading.Thread(target=reader_store.get_model)
    loader_thread.start()
    load_started.wait(30)
    assert reader_store.get_model() == 3
    load_released.set()
    loader_thread.join()
    assert reader_store.get_model() == 4


def test_a_version_that_does_not_load_is_never_published(model_store):
    with pytest.raises(KeyError):
        model_store.publish_version(ModelArtifact({"other": np.zeros(1)}))
    assert model_store.get_model() == 3
    assert len(list_version_directories(model_store)) == 1


def test_only_the_newest_two_versions_are_kept_and_partial_ones_are_deleted(model_store):
    model_store.publish_version(make_artifact(4))
    previous_directory = list_version_directories(model_store)[-1]
    (model_store.directory / "99990101-half-written").mkdir()
    model_store.publish_version(make_artifact(5))
    assert model_store.get_model() == 5
    assert list_version_directories(model_store) == [previous_directory, model_store.version.directory]


@pytest.mark.parametrize("file_name", ["numbers.npy", "manifest.json", "../current"])
@pytest.mark.parametrize("corrupt_bytes", [lambda data: data[:-4], lambda data: data[:-1] + b"\xff", lambda data: b""])
def test_a_damaged_version_is_rejected_and_can_be_replaced(model_store, file_name, corrupt_bytes):
    path = list_version_directories(model_store)[0] / file_name
    path.write_bytes(corrupt_bytes(path.read_bytes()))
    assert model_store.get_model() is None
    assert "The fake model cannot be used" in model_store.load_error
    model_store.publish_version(make_artifact(4))
    assert (model_store.get_model(), model_store.load_error) == (4, "")


def test_a_version_with_another_schema_version_is_rejected(model_store):
    upgraded_store = ModelStore("fake", sum_numbers, schema_version=2)
    assert upgraded_store.get_model() is None
    assert "another version of recsite" in upgraded_store.load_error

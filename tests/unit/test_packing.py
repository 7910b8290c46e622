import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.store.packing import compress, compress_all


@pytest.mark.parametrize("features", [zstandard.backend_features, set()])
@given(items=st.lists(st.binary(min_size=1)))
def test_a_batch_is_compressed_as_its_items_would_be(features, items):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zstandard, "backend_features", features)
        assert compress_all(items) == list(map(compress, items))

"""Run these with `pytest`. They need no build."""

import pytest
from extension import Racks
from jobweir import Refusal, field
from jobweir.testing import FakeJob


def test_a_part_of_a_rack_counts_as_one_and_is_refused() -> None:
    job = FakeJob().setting("NodesPerRack", 16).set(field.NODES, 17)
    assert job.derive(Racks, "Racks") == 2
    with pytest.raises(Refusal, match="a multiple of 16"):
        job.validate(Racks, "RequireWholeRacks", True)

"""The conformance guest under the fake job."""

import pytest
from extension import Fields, Keys, Projects
from jobweir import Changes, DerivedJob, Job, Minutes, Refusal, before_queues, field
from jobweir.testing import FakeJob


class Careless(DerivedJob):
    @before_queues("write")
    def write(self, _job: Job) -> Changes:
        return Changes().set(field.NICE, 1)


def fake(name="a"):
    job = FakeJob("grace").setting("NodesPerRack", 16).setting("Words", {"Greeting": "hi"})
    return job.set(field.NAME, name)


def test_fields():
    job = fake().set(field.TIME_LIMIT, Minutes(5), specified=False).set(field.ACCOUNT, "m1")
    job.fact(["partitions", "gpu"], {"Nodes": [{"Gres": "gpu:4"}]}).fact(
        ["associations"], [{"Account": "m1"}]
    )
    job.row("bank.csv", "m1", {"Left": 7})
    assert [job.derive(Fields, it) for it in ("IsTimed", "Hardware", "Left")] == [False, "gpu:4 m1", 7]


def test_keys():
    assert fake("a-even").matches(Keys, "NameEndsWith", ["-odd", "-even"])
    with pytest.raises(Refusal, match="cannot be empty"):
        fake().check(Keys, "NameEndsWith", "")
    changes = fake().set(field.TIME_LIMIT, Minutes(5)).apply(Keys, "ExtendTime", {"Minutes": 10})
    assert (changes.get(field.TIME_LIMIT), changes.warnings) == (15, ["grace extended the time limit"])


def test_inherited_answers():
    assert not fake().inheriting(False).validate(Keys, "RequireMaxNodes", 1)
    job = fake("vip").inheriting(Changes().set(field.QOS, "big"))
    assert job.apply(Keys, "ExecutionQos", "big").get(field.QOS) == "big_vip"


def test_hooks_and_config():
    job = fake().file("projects.txt", "m1\n")
    job.run(Fields, "greet")
    assert job.log == ["hi, a"]
    assert list(job.generate(Projects)["queues"]) == ["project-m1"]


def test_declarations_are_enforced():
    with pytest.raises(AssertionError, match="read `Comment`"):
        fake("peek").run(Fields, "greet")
    with pytest.raises(AssertionError, match="wrote `Nice`"):
        fake().run(Careless, "write")

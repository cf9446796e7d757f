"""Gives the running plugin a policy, and reads from its journal what it decided."""

import json
import os
import subprocess
import uuid
from dataclasses import dataclass, field

import controller


@dataclass
class Decision:
    """What the plugin did with the components of one job."""

    refused: bool = False
    writes: list[str] = field(default_factory=list)


def loads() -> int:
    """How many revisions the plugin has put in force."""
    (file,) = controller.state_folder().glob("save/jobweir/*/status.json")
    return json.loads(file.read_text())["loads"]["succeeded"]


class Plugin:
    def __init__(self, command: str) -> None:
        self.command = command
        self.policy = controller.state_folder() / "etc/policy.yaml"
        self.journal = controller.state_folder() / "log/jobweir.jsonl"
        controller.eventually(
            "the plugin's status", lambda: list(self.policy.parents[1].glob("save/*/*/status.json"))
        )
        self.loads = controller.eventually("the first policy to load", loads)
        self.unread = self.journal.stat().st_size if self.journal.exists() else 0

    def offer(self, policy: str) -> None:
        """Replaces the policy's file. The plugin takes a second to load it; see `wait_for_policy`."""
        draft = self.policy.with_name("next.yaml")
        # The comment makes it a new revision even if the rule is drawn twice running.
        draft.write_text(f"# {uuid.uuid4()}\n{policy}")
        check = subprocess.run(
            [self.command, "check", "--policy", draft], text=True, capture_output=True, check=False
        )
        if check.returncode:
            raise RuntimeError(f"this policy does not load:\n{policy}{check.stdout}{check.stderr}")
        self.loads = loads()
        os.replace(draft, self.policy)

    def wait_for_policy(self) -> None:
        controller.eventually("the policy to load", lambda: loads() > self.loads)

    def decisions(self) -> dict[str, Decision]:
        """The decisions since the last call, by the name of the job."""
        # Lines are written in order, so that of one more job marks the end.
        end = uuid.uuid4().hex
        controller.pass_main_scheduler(end)
        text = controller.eventually("the end of the journal", lambda: self.read_through(end.encode()))
        self.unread += len(text)
        found: dict[str, Decision] = {}
        for line in map(json.loads, text.splitlines()):
            if "decision" in line:
                decision = found.setdefault(line["input"]["request"].get("Name", ""), Decision())
                decision.refused |= line["decision"]["verdict"] != "accept"
                decision.writes += [f"{w['field']}={w.get('to')}" for w in line["decision"].get("writes", [])]
        return found

    def read_through(self, word: bytes) -> bytes | None:
        """The journal's unread whole lines, if one holds this word."""
        if not self.journal.exists():
            return None
        with self.journal.open("rb") as file:
            file.seek(self.unread)
            text = file.read()
        text = text[: text.rfind(b"\n") + 1]
        return text if word in text else None

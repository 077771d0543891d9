"""What a run found, as it is kept in JSON."""

import dataclasses
import json
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path

TRIVET = "Trivet"
FLOOR = "the floor"
NEAR = 1.5
FORMAT = 1


@dataclass(frozen=True)
class Target:
    """The least ratio to the best peer, or else the most seconds or bytes."""

    amount: float
    unit: str = "x"


@dataclass
class Times:
    seconds: list[float] = field(default_factory=list)
    memory: float = 0
    problem: str = ""

    @property
    def best(self) -> float:
        return min(self.seconds)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Result:
    group: str
    work: str
    case: str
    input: str
    threads: int
    target: Target | None
    sides: dict[str, Times] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.work}, {self.case}" if self.case else self.work

    @property
    def trivet(self) -> Times:
        return self.sides[TRIVET]

    @property
    def peers(self) -> list[str]:
        """Those that answered, the fastest first."""
        timed = (name for name, times in self.sides.items() if name not in (TRIVET, FLOOR) and times.seconds)
        return sorted(timed, key=lambda name: self.sides[name].best)

    @property
    def ratio(self) -> float | None:
        return self.sides[self.peers[0]].best / self.trivet.best if self.peers and self.trivet.seconds else None

    @property
    def figure(self) -> float | None:
        """What the target is about. Without a target, that is the time."""
        if not self.trivet.seconds:
            return None
        unit = self.target.unit if self.target else "s"
        return self.ratio if unit == "x" else self.trivet.memory if unit == "B" else self.trivet.best

    @property
    def met(self) -> bool | None:
        if self.target is None or self.figure is None:
            return None
        return self.figure >= self.target.amount if self.target.unit == "x" else self.figure < self.target.amount

    @property
    def over_floor(self) -> float | None:
        """Trivet's time over that of a bare loop with the same loads and stores."""
        floor = self.sides.get(FLOOR)
        return self.trivet.best / floor.best if floor and floor.seconds and self.trivet.seconds else None

    @property
    def is_bound(self) -> bool:
        """Whether it misses its target, but is near to what the memory allows."""
        return self.met is False and (self.over_floor or math.inf) <= NEAR

    @property
    def failed(self) -> bool:
        return any(times.problem.startswith("failed") for times in self.sides.values())


@dataclass
class Run:
    about: dict[str, str]
    results: list[Result]

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps({"format": FORMAT} | dataclasses.asdict(self), indent=1))
        partial.replace(path)

    @staticmethod
    def load(path: Path) -> "Run":
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {saved['format']}")
            results = [Result(**each) for each in saved["results"]]
            for result, each in zip(results, saved["results"], strict=True):
                result.target = each["target"] and Target(**each["target"])
                result.sides = {name: Times(**times) for name, times in each["sides"].items()}
            return Run(saved["about"], results)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"{path}: cannot read results: {error}\n  give a results.json of scripts/bench") from None

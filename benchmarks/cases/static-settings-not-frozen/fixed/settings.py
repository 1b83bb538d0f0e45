import dataclasses


@dataclasses.dataclass(frozen=True)
class Smoothing:
    passes: int
    strength: float


def for_evaluation():
    return Smoothing(passes=3, strength=0.2)

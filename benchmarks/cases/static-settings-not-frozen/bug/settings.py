import dataclasses


@dataclasses.dataclass
class Smoothing:
    passes: int
    strength: float


def for_evaluation():
    return Smoothing(passes=3, strength=0.2)

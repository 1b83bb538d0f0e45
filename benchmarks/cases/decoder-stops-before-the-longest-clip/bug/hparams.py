from dataclasses import dataclass


@dataclass
class HParams:
    mels: int = 8
    outputs_per_step: int = 5
    max_iters: int = 6

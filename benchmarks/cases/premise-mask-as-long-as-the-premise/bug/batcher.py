import numpy as np


def collate(pairs):
    tok_len = max(len(premise) + len(hypothesis) for premise, hypothesis in pairs)
    premise_len = max(len(premise) for premise, _ in pairs)
    tokens = np.zeros((len(pairs), tok_len), np.int32)
    premise_masks = np.ones((len(pairs), premise_len), bool)
    for row, (premise, hypothesis) in enumerate(pairs):
        tokens[row, : len(premise) + len(hypothesis)] = premise + hypothesis
        premise_masks[row, : len(premise)] = False
    return tokens, premise_masks

"""The loss that CNNs and heads share."""

import torch
from torch import Tensor


def cross_entropy(logits: Tensor, present: Tensor, known: Tensor, third: tuple[Tensor, Tensor] | None = None) -> Tensor:
    """For each image and finding, of a softmax over absent (whose logit is 0), present and perhaps uncertain.

    `third` holds that class's logits and targets. The softmax restricted to the other two (Yang et al., section 2.3)
    is then the sigmoid of `logits`, so a pack needs nothing of the third class.
    """
    normaliser = torch.nn.functional.softplus(logits)
    if third is None:
        return known * normaliser - present * logits
    doubt, doubtful = third
    return (known + doubtful) * torch.logaddexp(normaliser, doubt) - present * logits - doubtful * doubt

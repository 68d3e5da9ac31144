"""What is added to the logits of the refusal's tokens: for each, a weight on the hidden state, and a bias.

The weights are penalised in units of the states' length, so that the constants suit any model.
"""

from typing import NamedTuple

import torch
from sklearn.linear_model import Ridge
from torch import Tensor
from torch.nn.functional import softplus

from vidk_train.head.states import States

_TEMPERATURE = 1.5
"""The logits by which an answer must lead the refusal for its odds of being right to grow by a factor of e."""
_STIFFNESS = 0.05
_ANCHORING = 0.3
_SILENCE, _SILENT_LEAD = 0.2, 2.0
"""How hard, and by how many logits, a begun reply is kept from turning into a refusal."""
_FINISHING_LEAD = 8.0


class Change(NamedTuple):
    weight: Tensor
    bias: Tensor


def opening(prior: Tensor, rows: States, mastery: Tensor, anchors: States, later: States, penalty: float) -> Change:
    """For the first token, which is chosen if it beats the best answer's.

    With `prior` alone its logit is the mean of all, so with a bias the model refuses when no token stands out by that
    much. That holds far from the training rows. The rest of the weight corrects it where the labels say so, and is
    kept from moving the `anchors`, which have none.
    """
    centre, length = rows.hidden.mean(dim=0), rows.hidden.norm(dim=1).mean()
    inputs = [((states.hidden - centre) / length).double() for states in (rows, anchors, later)]
    gap, later_gap = ((s.logits[:, 0] + s.hidden @ prior - s.rival[:, 0]).double() for s in (rows, later))
    weight, bias = torch.zeros_like(inputs[0][0], requires_grad=True), (-gap.mean()).requires_grad_()
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        own, anchored, begun = (part @ weight for part in inputs)
        lead = (gap + own + bias) / _TEMPERATURE
        total = (mastery * softplus(lead) + penalty * (1 - mastery) * softplus(-lead)).mean()
        total = total + _STIFFNESS * weight.square().sum() / len(mastery) + _ANCHORING * anchored.square().mean()
        total = total + _SILENCE * softplus(later_gap + begun + bias + _SILENT_LEAD).sum() / len(later.chat.unique())
        total.backward()
        return total

    optimiser.step(loss)
    correction = weight.detach().float() / length
    return Change(prior + correction, bias.detach().float() - centre @ correction)


def finishing(states: States, token: int, wanted: Tensor) -> Change:
    """For a later token of the refusal: it leads at the `wanted` places, and keeps its logit at the others."""
    needed = (states.rival[:, token] - states.logits[:, token] + _FINISHING_LEAD).clamp(min=0)
    fit = Ridge(states.hidden.square().sum(dim=1).mean().item() * _STIFFNESS).fit(states.hidden, needed * wanted)
    return Change(torch.tensor(fit.coef_).float(), torch.tensor(fit.intercept_).float())

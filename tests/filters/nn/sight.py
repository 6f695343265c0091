"""Makes sight.json with PyTorch: python tests/filters/nn/sight.py"""

import torch
from reference import case, weights, write
from torch.nn import functional as f

SIDE, MAPS, TEXT, VISUAL = 25, 4, 6, 25
LENGTHS = [3, 2, 1]  # the second has no picture
MEANS = torch.tensor([0.485, 0.456, 0.406], dtype=torch.float64)
DEVIATIONS = torch.tensor([0.229, 0.224, 0.225], dtype=torch.float64)


def maps_of(given, number):
    places = torch.arange(SIDE * SIDE * 3) + number * SIDE * SIDE * 3
    pixels = (places * places % 251).double().reshape(SIDE, SIDE, 3)
    picture = ((pixels / 255 - MEANS) / DEVIATIONS).permute(2, 0, 1)
    kernels = given["eye/kernels"].reshape(MAPS, 5, 5, 3).permute(0, 3, 1, 2)
    maps = f.conv2d(picture, kernels, given["eye/bias"][0], stride=2)
    return f.max_pool2d(maps.relu(), 2).flatten(1)


def gated(given, text, visual, beta):
    gate = (
        torch.cat([visual, text], 1) @ given["mag/gate/weights"] + given["mag/gate/bias"]
    ).relu()
    shift = gate * (visual @ given["mag/shift/weights"] + given["mag/shift/bias"])
    length = shift.norm(dim=1, keepdim=True)
    length = torch.where(length == 0, 1, length)
    share = (beta * text.norm(dim=1, keepdim=True) / (length + 1e-6)).clamp(max=1)
    result = text + share * shift
    if "mag/norm/gain" not in given:
        return result
    return f.layer_norm(result, [TEXT], given["mag/norm/gain"][0], given["mag/norm/bias"][0])


def seen(beta, normalised, closed=False):
    given = weights(
        3,
        tokens=(sum(LENGTHS), TEXT),
        eye__kernels=(MAPS, 75),
        eye__bias=(1, MAPS),
        mag__gate__weights=(VISUAL + TEXT, TEXT),
        mag__gate__bias=(1, TEXT),
        mag__shift__weights=(VISUAL, TEXT),
        mag__shift__bias=(1, TEXT),
        **({"mag__norm__gain": (1, TEXT), "mag__norm__bias": (1, TEXT)} if normalised else {}),
    )
    with torch.no_grad():
        given["eye/kernels"] /= 10
        given["eye/bias"] -= 1
        given["mag/gate/bias"] -= 1000 * closed
    texts = given["tokens"].split(LENGTHS)
    result = torch.cat(
        [
            text if at == 1 else gated(given, text, maps_of(given, at)[: len(text)], beta)
            for at, text in enumerate(texts)
        ]
    )
    positions = torch.arange(result.numel(), dtype=torch.float64)
    return case(given, result.flatten() @ (positions + 1).sin(), result=result)


write(
    __file__,
    {"bounded": seen(0.5, True), "free": seen(1000, False), "closed": seen(1, True, closed=True)},
)

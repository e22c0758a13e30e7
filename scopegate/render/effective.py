"""The effective contract: every rule in force, and the line that it comes from."""

from scopegate.core.contract import Layer
from scopegate.render.contracts import describe
from scopegate.render.escape import inert
from scopegate.render.json import encode
from scopegate.render.paint import BOLD, DIM, painter


def render_effective(layers: tuple[Layer, ...], colour: bool = False) -> str:
    paint = painter(colour)
    lines = ["Each of these is judged on its own, and any block blocks."]
    for layer in layers:
        contract = layer.contract
        lines += ["", paint(BOLD, describe(layer, inert))]
        for key in sorted(contract.stated, key=contract.source):
            where = paint(DIM, inert(str(contract.source(key))))
            lines.append(f"  {key}: {encode(contract.stated[key])}  {where}")
    return "\n".join(lines) + "\n"

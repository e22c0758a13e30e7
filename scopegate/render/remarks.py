"""Remarks, each with an excerpt of the contract line that it is about."""

from collections.abc import Iterable, Mapping

from scopegate.core.remark import Remark
from scopegate.render.escape import inert
from scopegate.render.paint import DIM, TONES, painter
from scopegate.render.wording import clip


def render_remarks(remarks: Iterable[Remark], texts: Mapping[str, str], colour: bool) -> str:
    paint, blocks = painter(colour), []
    lines_of = {path: text.split("\n") for path, text in texts.items()}
    for tone, says, source, fix in remarks:
        block = [f"{paint(TONES[tone], tone)}: {inert(says)}"]
        if source:
            block.append(paint(DIM, f"  at {inert(str(source))}"))
            for line in lines_of.get(source.file, [])[source.line - 1 : source.line]:
                block.append(f"  {paint(DIM, f'{source.line} |')} {inert(clip(line.rstrip()))}")
        blocks.append("\n".join([*block, f"  Next: {inert(fix)}"] if fix else block) + "\n")
    return "\n".join(blocks)

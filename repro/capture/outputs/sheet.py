"""The contact sheet: a sample of each ring's mattes, and every frame that was left out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gddne.repro.capture.footage.shots import evenly
from gddne.repro.capture.frames import Frame, KeyedRing
from gddne.repro.capture.rig.framing import Window, sweep_of
from gddne.runtime.images import write_image

TILE, CAPTION, HEADING, COLUMNS = 128, 28, 26, 12
MOST_KEPT, MOST_DOUBTFUL = 24, 120  # tiles for each ring
PAPER, INK, ALARM = (32, 32, 36), (225, 225, 225), (255, 110, 90)
CHECKS = np.array([(150, 110, 170), (175, 135, 195)])  # unlike any backdrop, so a rim shows


def write_sheet(path: Path, rings: Sequence[KeyedRing]) -> None:
    write_image(path, np.concatenate([_ring_block(keyed) for keyed in rings]))


def _ring_block(keyed: KeyedRing) -> np.ndarray:
    kept, doubtful = keyed.kept, [frame for frame in keyed.frames if frame.doubt]
    shown = [kept[i] for i in evenly(len(kept), MOST_KEPT)]
    shown += [doubtful[i] for i in evenly(len(doubtful), MOST_DOUBTFUL)]
    rows = -(-len(shown) // COLUMNS)
    block = Image.new("RGB", (COLUMNS * (TILE + 2), HEADING + rows * (TILE + CAPTION)), PAPER)
    draw, font = ImageDraw.Draw(block), ImageFont.load_default(11)
    heading = f"{keyed.ring.label}: {len(kept)} frames kept, {len(doubtful)} left out"
    draw.text((4, 5), heading, ALARM if doubtful else INK, ImageFont.load_default(15))
    shared = Window.around(sweep_of(kept)) if kept and keyed.ring.elevation is not None else None
    for index, frame in enumerate(shown):
        x, y = index % COLUMNS * (TILE + 2), HEADING + index // COLUMNS * (TILE + CAPTION)
        window = shared if shared and not frame.doubt else Window.around(frame.outline)
        block.paste(Image.fromarray(_tile(frame, window)), (x, y))
        remark = frame.doubt or ("your matte" if frame.given else "")
        caption = f"{Path(frame.name).name[-22:]}\n{remark}"
        draw.text((x + 1, y + TILE), caption, ALARM if frame.doubt else INK, font, spacing=1)
        if frame.doubt:
            draw.rectangle((x, y, x + TILE - 1, y + TILE - 1), outline=ALARM, width=2)
    return np.asarray(block)


def _tile(frame: Frame, window: Window) -> np.ndarray:
    view = window.show(frame.thumbnail, frame.outline, TILE)
    checks = CHECKS[(np.indices((TILE, TILE)) // 8).sum(0) % 2]
    return np.minimum(view[..., :3] + checks * (1 - view[..., 3:] / 255), 255).astype(np.uint8)

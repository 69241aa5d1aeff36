"""The contact sheet: a sample of each ring's mattes, and every frame that was left out."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gddne.repro.capture.frames import MattedRing
from gddne.repro.capture.rig.framing import ViewWindow, sweep_of
from gddne.runtime.images import resized, write_image
from gddne.runtime.photos.varied import evenly

SHEET_TILE, CAPTION, HEADING, SHEET_COLUMNS = 128, 28, 26, 12
CAPTION_LETTERS = 22
MOST_KEPT, MOST_DOUBTFUL = 24, 120  # tiles for each ring
PAPER, INK, ALARM = (32, 32, 36), (225, 225, 225), (255, 110, 90)
CHEQUER_COLOURS = np.array([(150, 110, 170), (175, 135, 195)], np.uint8)  # unlike any backdrop
CHEQUER_SIDE = 8


def write_sheet(path: Path, rings: Sequence[MattedRing]) -> None:
    write_image(path, np.concatenate([_ring_block(matted) for matted in rings]))


def _ring_block(matted: MattedRing) -> np.ndarray:
    kept, doubtful = matted.kept, [frame for frame in matted.frames if frame.doubt]
    shown = evenly(kept, MOST_KEPT) + evenly(doubtful, MOST_DOUBTFUL)
    rows = -(-len(shown) // SHEET_COLUMNS)
    across, down = SHEET_TILE + 2, SHEET_TILE + CAPTION
    block = Image.new("RGB", (SHEET_COLUMNS * across, HEADING + rows * down), PAPER)
    draw, font = ImageDraw.Draw(block), ImageFont.load_default(11)
    heading = f"{matted.ring.label}: {len(kept)} frames kept, {len(doubtful)} left out"
    draw.text((4, 5), heading, ALARM if doubtful else INK, ImageFont.load_default(15))
    shared = ViewWindow.around(sweep_of(kept)) if kept and matted.ring.is_posed else None
    for index, frame in enumerate(shown):
        x, y = index % SHEET_COLUMNS * across, HEADING + index // SHEET_COLUMNS * down
        window = shared if shared and not frame.doubt else ViewWindow.around(frame.box)
        tile = on_chequerboard(resized(window.show(frame.thumbnail, frame.box), (SHEET_TILE,) * 2))
        block.paste(Image.fromarray(tile), (x, y))
        remark = frame.doubt or ("your matte" if frame.is_supplied else "")
        caption = f"{Path(frame.name).name[-CAPTION_LETTERS:]}\n{remark}"
        draw.text((x + 1, y + SHEET_TILE), caption, ALARM if frame.doubt else INK, font, spacing=1)
        if frame.doubt:
            draw.rectangle((x, y, x + SHEET_TILE - 1, y + SHEET_TILE - 1), outline=ALARM, width=2)
    return np.asarray(block)


def on_chequerboard(on_black: np.ndarray) -> np.ndarray:
    """RGB of a premultiplied picture before a purple chequerboard."""
    rows, columns = (np.arange(side) // CHEQUER_SIDE % 2 for side in on_black.shape[:2])
    through = cv2.cvtColor(255 - on_black[..., 3], cv2.COLOR_GRAY2RGB)
    behind = cv2.multiply(CHEQUER_COLOURS[rows[:, None] ^ columns], through, scale=1 / 255)
    return cv2.add(cv2.cvtColor(on_black, cv2.COLOR_RGBA2RGB), behind)

"""The demo's two products, filmed as a user would film them, and rooms to put them in."""

from pathlib import Path

import numpy as np

from gddne.repro.demo.packaging import can_lid, cereal_panels, soup_wrapper
from gddne.repro.demo.rooms import paint_room
from gddne.repro.demo.turntable import Face, Product, draw_still
from gddne.runtime.images import write_image

ELEVATIONS = (10, 25, 40)
STILLS = 24  # in each ring
SIDE = 320


def cereal_box() -> Product:
    x, y, z = 0.57, 0.245, 0.775
    footprint = [(-x, -y), (x, -y), (x, y), (-x, y)]
    *walls, top = cereal_panels()
    faces = [_wall(footprint[i], footprint[(i + 1) % 4], z, walls[i]) for i in range(4)]
    return Product("cereal-box", (*faces, Face(_lid(x, y, z), top)))


def soup_can() -> Product:
    radius, z, strips = 0.58, 0.74, 76
    angles = np.linspace(-np.pi, np.pi, strips + 1)
    rim = [(radius * np.sin(angle), -radius * np.cos(angle)) for angle in angles]
    prints = np.split(soup_wrapper(), strips, axis=1)
    faces = [_wall(rim[i], rim[i + 1], z, prints[i].copy(), gloss=45) for i in range(strips)]
    lid = Face(_lid(radius, radius, z), can_lid(), np.array([(*point, z) for point in rim]))
    return Product("soup-can", (*faces, lid))


def film_products(folder: Path) -> None:
    """Write one capture folder of stills for each product."""
    for product in (cereal_box(), soup_can()):
        for elevation in ELEVATIONS:
            for azimuth in np.arange(STILLS) * 360 / STILLS:
                path = folder / product.name / f"el{elevation:02d}" / f"az{azimuth:05.1f}.jpg"
                write_image(path, draw_still(product, azimuth, elevation, SIDE))


def paint_backgrounds(folder: Path, count: int) -> None:
    """Write `count` 640x480 pictures of shelves, desks and floors."""
    for number in range(count):
        write_image(folder / f"room{number:03d}.jpg", paint_room(number))


def _wall(
    left: tuple[float, float],
    right: tuple[float, float],
    z: float,
    print_rgb: np.ndarray,
    gloss: float = 0.0,
) -> Face:
    corners = np.array([(*left, z), (*right, z), (*right, -z), (*left, -z)])
    return Face(corners, print_rgb, gloss=gloss)


def _lid(x: float, y: float, z: float) -> np.ndarray:
    return np.array([(-x, y, z), (x, y, z), (x, -y, z), (-x, -y, z)])

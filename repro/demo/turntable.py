"""A small renderer for convex products made of flat, printed faces."""

from dataclasses import dataclass

import cv2
import numpy as np

from gddne.runtime.images import unpremultiply

DISTANCE = 7.0  # from the camera, in radii of the sphere that holds a product
RADIUS_SHARE = 0.43  # that radius, as a share of the picture's side
LIGHT = np.array([-0.45, -0.55, 0.70])  # towards the lamp; x is right, y away, z up
OVERSAMPLE = 2


@dataclass(frozen=True)
class Face:
    corners: np.ndarray  # (4, 3): its print's top left, top right, bottom right and bottom left
    print_rgb: np.ndarray
    outline: np.ndarray | None = None  # (N, 3), if it is not the whole of those corners
    gloss: float = 0.0


@dataclass(frozen=True)
class Product:
    name: str
    faces: tuple[Face, ...]


def draw_rgba(product: Product, azimuth: float, elevation: float, side: int) -> np.ndarray:
    """Straight-alpha RGBA. As the azimuth grows, the near side moves right."""
    return unpremultiply(_on_black(product, azimuth, elevation, side))


def draw_still(
    product: Product,
    azimuth: float,
    elevation: float,
    side: int,
    backdrop: tuple[int, int, int] = (66, 168, 84),
) -> np.ndarray:
    """RGB of the product and its shadow on an unevenly lit backdrop."""
    points = np.concatenate([_outline(face) for face in product.faces]) @ _spin(azimuth)
    on_table = points - np.outer((points[:, 2] - points[:, 2].min()) / LIGHT[2] * 0.6, LIGHT)
    on_table[:, 2] = points[:, 2].min()
    shadow = np.zeros((side, side), np.float32)
    hull = cv2.convexHull(_project(on_table, elevation, side).round().astype(np.int32))
    cv2.fillConvexPoly(shadow, hull, 0.32)
    axis = np.linspace(-1, 1, side, dtype=np.float32)
    light = 1 - 0.05 * (axis[:, None] ** 2 + axis**2) - 0.03 * axis
    light *= 1 - cv2.GaussianBlur(shadow, (0, 0), side / 70)
    view = _on_black(product, azimuth, elevation, side)
    light *= 1 - view[..., 3] / np.float32(255)
    behind = cv2.merge([cv2.convertScaleAbs(light, alpha=level) for level in backdrop])
    return cv2.add(cv2.cvtColor(view, cv2.COLOR_RGBA2RGB), behind)


def _on_black(product: Product, azimuth: float, elevation: float, side: int) -> np.ndarray:
    size, spin, tilt = side * OVERSAMPLE, _spin(azimuth), np.radians(elevation)
    camera = DISTANCE * np.array([0, -np.cos(tilt), np.sin(tilt)])
    halfway = LIGHT * (1, 1, 0) + (0, -1, 0)
    halfway /= np.linalg.norm(halfway)
    canvas = np.zeros((size, size, 4), np.uint8)
    corners = np.array([face.corners for face in product.faces]) @ spin
    normals = np.cross(corners[:, 3] - corners[:, 0], corners[:, 1] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    for face, quad, normal in zip(product.faces, corners, normals):
        if normal @ (camera - quad[0]) <= 0.02:
            continue
        outline = _project(_outline(face) @ spin, elevation, size).round().astype(np.int32)
        x, y, width, height = cv2.boundingRect(outline)
        rows, columns = face.print_rgb.shape[:2]
        source = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32) - 0.5
        target = (_project(quad, elevation, size) - (x, y)).astype(np.float32)
        warp = cv2.getPerspectiveTransform(source, target)
        patch = cv2.warpPerspective(
            face.print_rgb, warp, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        shine = face.gloss * max(normal @ halfway, 0) ** 40
        patch = cv2.convertScaleAbs(patch, alpha=0.68 + 0.38 * max(normal @ LIGHT, 0), beta=shine)
        covered = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), outline - (x, y), 1)
        patch = cv2.cvtColor(patch, cv2.COLOR_RGB2RGBA)
        cv2.copyTo(patch, covered, canvas[y : y + height, x : x + width])
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)


def _outline(face: Face) -> np.ndarray:
    return face.corners if face.outline is None else face.outline


def _spin(azimuth: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(azimuth)), np.sin(np.radians(azimuth))
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _project(points: np.ndarray, elevation: float, side: int) -> np.ndarray:
    cos, sin = np.cos(np.radians(elevation)), np.sin(np.radians(elevation))
    x, y, z = points.T
    scale = RADIUS_SHARE * side * DISTANCE / (DISTANCE + y * cos - z * sin)
    return (side - 1) / 2 + np.stack([x * scale, -(y * sin + z * cos) * scale], 1)

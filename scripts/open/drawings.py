"""Flags, maps and molecules."""

import io
import json
import math
from functools import cache
from pathlib import Path

import numpy as np
import rdkit
import resvg_py
from packages import FLAG_ICONS, WORLD_COUNTRIES
from PIL import Image, ImageDraw, ImageOps
from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D
from records import Credit, Picture

_MAP_SIZE = 448
_OVERSAMPLING = 2
_SEA, _LAND, _BORDER, _MARKED = "#cfe5f5", "#ece9df", "#555555", "#d62728"


def flag(downloads: Path, code: str) -> Picture:
    path = f"flags/4x3/{code.lower()}.svg"
    png = resvg_py.svg_to_bytes(svg_path=str(FLAG_ICONS.unpack(downloads) / path), width=416, skip_system_fonts=True)
    image = Image.open(io.BytesIO(bytes(png))).convert("RGBA")
    # A grey margin shows where a white stripe ends.
    ground = Image.new("RGBA", image.size, "#c8c8c8")
    framed = ImageOps.expand(Image.alpha_composite(ground, image), 16, "#c8c8c8")
    author = "Panayiotis Lipiridis and the flag-icons contributors"
    return Picture(framed, "drawing", Credit(author, "MIT", "flag-icons", f"{FLAG_ICONS}: {path}"))


def country_map(downloads: Path, code: str) -> Picture:
    """The country in red among its neighbours, in a frame that leaves out its far islands."""
    outlines = _outlines(downloads)
    largest = max(map(_area, outlines[code.lower()]))
    mainland = np.concatenate([ring for ring in outlines[code.lower()] if _area(ring) > largest / 2])
    centre = (mainland.min(axis=0) + mainland.max(axis=0)) / 2
    radius = min(max(2.0 * np.abs(_project(mainland, centre)).max(), 0.09), 0.8)
    size = _MAP_SIZE * _OVERSAMPLING
    image = Image.new("RGB", (size, size), _SEA)
    draw = ImageDraw.Draw(image)
    rings = [(ring, owner) for owner, owned in outlines.items() for ring in owned]
    # Larger rings go first, so that an enclave is drawn over the country around it.
    for ring, owner in sorted(rings, key=lambda pair: -_area(pair[0])):
        points = _project(ring, centre)
        if np.abs(points).max(axis=1).min() < 1.5 * radius and np.abs(points).max() < 2.8:
            pixels = (points * (1, -1) / radius + 1) * size / 2
            draw.polygon(pixels.ravel().tolist(), _MARKED if owner == code.lower() else _LAND, _BORDER)
    author = "Drawn for vidk from the outlines of Mohammed Le Doze and the world-countries contributors"
    credit = Credit(author, "ODbL-1.0", "world-countries", f"{WORLD_COUNTRIES}: data/{code.lower()}.geo.json")
    return Picture(image.reduce(_OVERSAMPLING), "drawing", credit)


def molecule(smiles: str) -> Picture:
    structure = Chem.MolFromSmiles(smiles)
    rdDepictor.Compute2DCoords(structure)
    drawer = rdMolDraw2D.MolDraw2DCairo(448, 336)
    drawer.drawOptions().padding = 0.1
    drawer.DrawMolecule(structure)
    drawer.FinishDrawing()
    credit = Credit("Drawn for vidk with RDKit", "CC0-1.0", f"SMILES {smiles}", f"rdkit {rdkit.__version__} (PyPI)")
    return Picture(Image.open(io.BytesIO(drawer.GetDrawingText())), "drawing", credit)


@cache
def _outlines(downloads: Path) -> dict[str, list[np.ndarray]]:
    """Each country's outer rings, as longitude and latitude in radians."""
    outlines = {}
    for path in sorted((WORLD_COUNTRIES.unpack(downloads) / "data").glob("*.geo.json")):
        if geometry := json.loads(path.read_text(encoding="utf-8"))["features"][0].get("geometry"):
            polygons = geometry["coordinates"] if geometry["type"] == "MultiPolygon" else [geometry["coordinates"]]
            outlines[path.name.removesuffix(".geo.json")] = [np.radians(polygon[0]) for polygon in polygons]
    return outlines


def _area(ring: np.ndarray) -> float:
    """Of the bounding box, which is enough to order rings."""
    width, height = np.ptp(ring, axis=0)
    return float(width * height)


def _project(ring: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The azimuthal equidistant projection."""
    east, north = ring[:, 0] - centre[0], ring[:, 1]
    sine, cosine = math.sin(centre[1]), math.cos(centre[1])
    x = np.cos(north) * np.sin(east)
    y = cosine * np.sin(north) - sine * np.cos(north) * np.cos(east)
    distance = np.arccos(np.clip(sine * np.sin(north) + cosine * np.cos(north) * np.cos(east), -1, 1))
    return np.stack([x, y], axis=1) / np.sinc(distance / math.pi)[:, None]

"""A picture of the observed network beside a few replicates."""

import base64
import io
from collections.abc import Sequence

import numpy as np

from gofreport.core.arrays import Floats, Ints

_STEPS = 120
_MOST_REPELLERS = 400  # a step, beyond which a fresh sample of nodes stands for all
_MOST_LINES = 30_000


def draw_networks(panels: Sequence[tuple[str, int, Ints, Ints]], seed: int) -> str:
    """A PNG in base 64. Each panel is a title, a node count and the two ends of each edge."""
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    from gofreport.report.plots import canvas
    from gofreport.report.plots.axes import styled

    out = io.BytesIO()
    with styled():
        figure = Figure((6.7, min(3.5, 6.7 / len(panels) + 0.2)))
        figure.subplots_adjust(0.005, 0.01, 0.995, 0.88, wspace=0.06)
        axes = figure.subplots(1, len(panels), squeeze=False)[0]
        for at, (ax, (title, nodes, *ends)) in enumerate(zip(axes, panels, strict=True)):
            rng = np.random.default_rng(seed)
            edges = np.array(ends, np.int64).T.reshape(-1, 2)
            places = _layout(nodes, edges, rng)
            lines = places[edges[rng.permutation(len(edges))[:_MOST_LINES]]]
            colour = canvas.MODEL if at else canvas.INK
            faint = float(np.clip(7 / np.sqrt(len(lines) + 1), 0.04, 0.5))
            ax.add_collection(
                LineCollection(list(lines), colors=colour, linewidths=0.35, alpha=faint)
            )
            area = float(np.clip(300 / (nodes + 1), 0.4, 12))
            ax.scatter(places[:, 0], places[:, 1], area, colour, linewidths=0, zorder=3)
            ax.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect=1)
            ax.set_title(title, fontsize=8)
            ax.set_axis_off()
        figure.savefig(out, format="png", dpi=200, metadata={"Software": None})
    return base64.b64encode(_with_palette(out, canvas.INK, canvas.MODEL)).decode()


def _layout(nodes: int, edges: Ints, rng: np.random.Generator) -> Floats:
    """Fruchterman and Reingold's forces, with isolates on a ring around the rest.

    networkx's version takes time in the square of the nodes, and lets small components drift so
    far that the large one shrinks to a dot.
    """
    angles = np.linspace(0, 2 * np.pi, nodes, endpoint=False)
    places = np.exp(1j * rng.permutation(angles))
    linked, ends = np.unique(edges, return_inverse=True)
    count, (tails, heads) = len(linked), ends.reshape(-1, 2).T
    if count:
        z = np.sqrt(count) * (rng.normal(size=count) + 1j * rng.normal(size=count))
        for heat in np.sqrt(count) * np.geomspace(0.5, 0.004, _STEPS):
            others = z[rng.permutation(count)[:_MOST_REPELLERS]]
            apart = z.astype(np.complex64)[:, None] - others.astype(np.complex64)
            force = (apart / (apart.real**2 + apart.imag**2 + 0.01)).mean(axis=1) * count - z / 2
            pull = (z[heads] - z[tails]) * np.abs(z[heads] - z[tails]) * count / len(tails)
            np.add.at(force, tails, pull)
            np.add.at(force, heads, -pull)
            z += force * heat / np.maximum(np.abs(force), heat)
        z -= z.mean()
        reach = np.maximum(np.abs(z), 1.25 * np.quantile(np.abs(z), 0.9))
        places[linked] = 0.92 * z / np.maximum(reach, 1e-9)
    return np.column_stack([places.real, places.imag])


def _with_palette(png: io.BytesIO, *inks: str) -> bytes:
    """Two inks need few colours, and the picture travels twice in each report."""
    from PIL import Image, ImageColor

    small = io.BytesIO()
    white, shades = np.full(3, 255), np.linspace(0, 1, 16)[:, None]
    ramps = [white + shades * (np.array(ImageColor.getrgb(ink)) - white) for ink in inks]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate(ramps).astype(np.uint8).tobytes())
    picture = Image.open(png).convert("RGB")
    picture.quantize(palette=palette, dither=Image.Dither.NONE).save(small, "png")
    return small.getvalue()

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx
from sklearn.decomposition import PCA

from evframe import CredalPartition, Frame, InputError
from evframe.plots import Line, Plane, Points, draw, partition_plot, profile_plot, render
from evframe.plots._fonts import families_for
from evframe.plots._theme import LIGHT

FRAME = Frame(["_a", "$b^{$"])
MASSES = CredalPartition.logical(FRAME, ["_a", "_a", "_a", FRAME.omega, "$b^{$", ()])
X = np.array([[0, 0], [1, 0], [0, 1], [2, 2], [4, 4], [9, 0.0]])


def test_shape_tells_the_kinds_of_row_apart():
    layers = partition_plot(MASSES, X).layers
    assert [(layer.label, layer.marker, layer.rows.tolist()) for layer in layers] == [
        ("_a", "circle", [0, 1, 2]),
        ("$b^{$", "circle", [4]),
        ("ambiguous", "diamond", [3]),
        ("outlier", "cross", [5]),
    ]


def test_hulls_are_the_lower_and_upper_approximations():
    lower, upper, *_ = (
        layer for layer in partition_plot(MASSES, X, hulls=True).layers if isinstance(layer, Line)
    )
    assert set(zip(lower.x, lower.y, strict=True)) == {(0, 0), (1, 0), (0, 1)}
    assert set(zip(upper.x, upper.y, strict=True)) == {(0, 0), (1, 0), (0, 1), (2, 2)}


def test_drawing_onto_an_axis_keeps_text_as_text():
    ax = draw(partition_plot(MASSES, X), Figure().subplots())
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == ["_a", "$b^{$"]


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_picture_formats(format, start):
    assert render(partition_plot(MASSES, X, shade=("$^{$", X[:, 0] / 9)), format).startswith(start)


@pytest.mark.parametrize("shape", [(50, 4), (6, 20)])
def test_principal_components(shape):
    data = np.random.default_rng(0).normal(size=shape) + 1e6
    plane, pca = Plane.of_features(data, range(shape[1]), scale=False), PCA(2, svd_solver="full")
    assert approx(np.abs(pca.fit_transform(data)), abs=1e-6) == np.abs([plane.x, plane.y]).T
    assert f"{pca.explained_variance_ratio_[0]:.0%}" in plane.x_label


def test_profiles_put_the_telling_feature_on_top():
    data = np.array([[5, -1], [6, -1], [5, 1], [6, 1.0]])
    plot = profile_plot(data, ["noise", "signal"], np.array([0, 0, 1, 1]), "AB")
    assert plot.y_ticks == ["noise", "signal"]
    assert [layer.ends.tolist() for layer in plot.layers] == [[0, -1], [0, 1]]


def test_a_raster_colours_only_the_pixels_with_points():
    pixels = LIGHT.raster(
        [Points([0.5, 3.5, -1, 9], [1.5, 0.5, 0, 9], color=1)], (0, 4, 0, 2), 4, 2
    )
    assert np.argwhere(pixels[..., 3]).tolist() == [[0, 3], [1, 0]]
    assert "#" + pixels[0, 3, :3].tobytes().hex() == LIGHT.color(1)


def test_uneven_columns_are_refused():
    with pytest.raises(InputError, match="one length"):
        Points([1, 2], [1])


def test_letters_that_the_usual_font_lacks_come_from_one_that_has_them():
    from matplotlib import font_manager, rcParams
    from matplotlib.ft2font import FT2Font

    letter = "\N{MATHEMATICAL FRAKTUR CAPITAL A}"  # matplotlib ships it, but not in DejaVu Sans
    usual, *further = families_for([letter])
    assert [usual] == rcParams["font.family"]
    assert ord(letter) in FT2Font(font_manager.findfont(further[0])).get_charmap()

"""Image functions against SciPy and scikit-image, and where they are computed."""

import numpy as np
import pytest
import skimage
from scipy import ndimage

RANDOM = np.random.default_rng(0)
GREY = (ndimage.gaussian_filter(RANDOM.random((37, 44)), 1.2) * 1100 - 420).clip(0, 255).astype(np.uint8)
NOISE = RANDOM.integers(0, 256, GREY.shape).astype(np.uint8)
MASK, COLOUR = GREY > 140, RANDOM.random((9, 7, 3))
DISK, CROSS, SQUARE = skimage.morphology.disk(4), skimage.morphology.diamond(1), np.ones((3, 3))
LABELS = ndimage.label(MASK.T, SQUARE)[0].T


def measured(name):
    return [getattr(region, name) for region in skimage.measure.regionprops(LABELS, GREY)]


CASES = {
    "imdilate(I, strel('disk', 4, 0))": lambda: ndimage.grey_dilation(GREY, footprint=DISK, mode="constant"),
    "imerode(B, strel('disk', 4, 0))": lambda: ndimage.binary_erosion(MASK, DISK, border_value=1),
    "imerode(C, ones(3, 5))": lambda: ndimage.minimum_filter(COLOUR, (3, 5, 1), mode="nearest"),
    "medfilt2(N)": lambda: ndimage.median_filter(NOISE, 3, mode="constant"),
    "medfilt2(N, [5 7], 'symmetric')": lambda: ndimage.median_filter(NOISE, (5, 7)),
    "medfilt2(N, [9 9])": lambda: ndimage.median_filter(NOISE, 9, mode="constant"),
    "ordfilt2(N, 2, [0 1 0; 1 1 1; 0 1 0])": lambda: ndimage.rank_filter(
        NOISE, 1, footprint=CROSS, mode="constant"
    ),
    "imgaussfilt(double(I), [1 2])": lambda: ndimage.gaussian_filter(
        GREY * 1.0, (1, 2), mode="nearest", truncate=2
    ),
    "stdfilt(N)": lambda: ndimage.generic_filter(NOISE * 1.0, lambda x: x.std(ddof=1), 3),
    "imresize(C, 2, 'bilinear')": lambda: ndimage.zoom(
        COLOUR, (2, 2, 1), order=1, mode="reflect", grid_mode=True
    ),
    "imrotate(double(I), 20, 'bilinear', 'crop')": lambda: ndimage.rotate(
        GREY * 1.0, 20, reshape=False, order=1, mode="grid-constant"
    ),
    "imtranslate(double(I), [1.5 -2.25])": lambda: ndimage.shift(
        GREY * 1.0, (-2.25, 1.5), order=1, mode="grid-constant"
    ),
    "imfill(B, 'holes')": lambda: ndimage.binary_fill_holes(MASK),
    "imclearborder(B)": lambda: skimage.segmentation.clear_border(MASK),
    "imregionalmax(I)": lambda: skimage.morphology.local_maxima(GREY),
    "bwmorph(B, 'thin', Inf)": lambda: skimage.morphology.thin(MASK),
    "bweuler(B)": lambda: skimage.measure.euler_number(MASK, 2),
    "bweuler(bwmorph(B, 'shrink', Inf))": lambda: skimage.measure.euler_number(MASK, 2),
    "bweuler(bwmorph(B, 'thicken', 3))": lambda: skimage.measure.euler_number(MASK, 2),
    "bweuler(bwmorph(B, 'spur', 3))": lambda: skimage.measure.euler_number(MASK, 2),
    "floor(255 * graythresh(I))": lambda: skimage.filters.threshold_otsu(GREY),
    "entropy(I)": lambda: skimage.measure.shannon_entropy(GREY),
    "psnr(I, N)": lambda: skimage.metrics.peak_signal_noise_ratio(GREY, NOISE),
    "[S.Area]": lambda: measured("area"),
    "[S.ConvexArea]": lambda: measured("area_convex"),
    "[S.EulerNumber]": lambda: measured("euler_number"),
    "[S.MeanIntensity]": lambda: measured("intensity_mean"),
    "[S.MajorAxisLength].^2 - 4/3": lambda: np.square(measured("axis_major_length")),
    "vertcat(S.WeightedCentroid) - 1": lambda: np.fliplr(measured("centroid_weighted")),
    "graycomatrix(I, 'NumLevels', 256, 'Offset', [1 1])": lambda: skimage.feature.graycomatrix(
        GREY, [1], [np.pi / 4]
    ),
    "round(rgb2ycbcr(C) * 255, 6)": lambda: skimage.color.rgb2ycbcr(COLOUR).round(6),
}


def evaluate(session, expression, convert=""):
    for name, value in {"I": GREY, "N": NOISE, "B": MASK, "C": COLOUR}.items():
        session[name] = value
        session.run(f"{name} = {convert}({name});")
    if "S." in expression:
        session.run("S = regionprops(B, I, 'all');")
    plan = session.run(f"R = {expression};").plan
    work = plan.dispatches, plan.downloaded_bytes
    return np.squeeze(session["R"]).astype(float), *work


@pytest.mark.parametrize("expression", CASES)
def test_agrees_with_a_second_source(cpu, expression):
    expected = np.squeeze(CASES[expression]()).astype(float)
    np.testing.assert_allclose(evaluate(cpu, expression)[0], expected, atol=1e-9)


def test_lab_is_that_of_scikit_image(cpu):
    np.testing.assert_allclose(evaluate(cpu, "rgb2lab(C)")[0], skimage.color.rgb2lab(COLOUR), atol=0.02)


def test_structural_similarity_is_that_of_scikit_image(cpu):
    options = {"gaussian_weights": True, "use_sample_covariance": False, "full": True}
    expected = skimage.metrics.structural_similarity(GREY, NOISE, **options)[1]
    cpu["I"], cpu["N"] = GREY, NOISE
    cpu.run("[~, map] = ssim(I, N);")
    np.testing.assert_allclose(cpu["map"][5:-5, 5:-5], expected[5:-5, 5:-5], atol=1e-9)


@pytest.mark.parametrize(
    "expression",
    [
        "medfilt2(N)",
        "medfilt2(double(N), [6 5], 'symmetric')",
        "imfilter(I, [1 2; 3 -4] / 3, 'replicate')",
        "imgaussfilt(C, 1.5)",
        "imresize(C, 1.7)",
        "imresize(double(I), [11 20])",
        "imopen(B, strel('diamond', 2))",
        "imdilate(I, ones(3))",
        "imadjust(C, [0.2 0.9], [], 2)",
        "movmean(C, 4)",
        "movstd(C, [2 1], 0, 2)",
        "movmedian(C, 3)",
        "erfinv(C)",
    ],
)
def test_stays_on_the_gpu(cpu, gpu, expression):
    found, dispatches, downloaded = evaluate(gpu, expression, "gpuArray")
    assert dispatches > 0
    assert downloaded <= 72  # a filter of 3-by-3, but never the image
    np.testing.assert_allclose(found, evaluate(cpu, expression)[0], atol=1e-11)

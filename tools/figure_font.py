"""Write lab/show/figures.ttf: the part of matplotlib's DejaVu Sans that figures nearly always need.

To embed a font in a PDF, matplotlib reads all of it, and the whole of DejaVu Sans takes as long as
the drawing does.
"""

from pathlib import Path

import matplotlib
from fontTools import subset

from lab.show.theme import FONT

WHOLE = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
LATIN = [*range(0x20, 0x7F), *range(0xA0, 0x100)]
GREEK = range(0x391, 0x3CA)
SIGNS = "–…−⁻⁰⁴⁵⁶⁷⁸⁹₀₁₂→∂∇√∞≤≥"


def main() -> None:
    options = subset.Options(legacy_kern=True, name_IDs=["*"])  # the names hold the licence
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=[*LATIN, *GREEK], text=SIGNS)
    with subset.load_font(WHOLE, options) as font:
        subsetter.subset(font)
        subset.save_font(font, FONT, options)


if __name__ == "__main__":
    main()

"""Where the program starts its drawing: main.py COMMAND PLACE [OPTION=VALUE]...

The program holds the files of this folder, and writes them to a temporary one to run them.
"""

import sys
import warnings
from pathlib import Path

from options import Refusal, read_options

try:
    import pictures
    from faces import draw_faces
    from page import write_page
    from run import Run

    from scaling import draw_scaling
except ImportError as missing:
    print(
        f"weft: {missing}. Install the Debian packages python3-matplotlib and python3-h5py.", file=sys.stderr
    )
    sys.exit(2)


def execute(command: str, place: Path, words: list[str]) -> None:
    options = read_options(words)
    if command == "scaling":
        pictures.save(draw_scaling(place / "scaling.csv"), place / "scaling.png", dpi=90)
    elif command == "faces" and options.output:
        figure = pictures.new_figure()
        draw_faces(figure, place, options)
        pictures.save(figure, options.output)
    else:
        (write_page if command == "report" else pictures.plot)(Run(place), options)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    try:
        execute(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
    except Refusal as refusal:
        print(f"weft: {refusal}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        sys.exit(f"weft: cannot write {error.filename}: {error.strerror}.")

"""RecBole: one EASE run with its defaults, which split, fit, validate and test."""

import os
import sys
from pathlib import Path

from recbole.quick_start import run_recbole

from bench.peers import call

HEADER = "user_id:token,item_id:token,rating:float,timestamp:float\n"


def main(ratings: str, folder: str) -> None:
    atomic = Path(folder, "ratings", "ratings.inter")
    atomic.parent.mkdir(parents=True, exist_ok=True)
    atomic.write_text(HEADER + Path(ratings).read_text().partition("\n")[2])
    os.chdir(folder)  # RecBole leaves logs and checkpoints in the current folder,
    del sys.argv[1:]  # and reads the command line as settings
    settings = {"data_path": folder, "field_separator": ",", "use_gpu": False}
    # EASE is solved as it is built: a further epoch would only repeat the validation.
    run_recbole("EASE", "ratings", config_dict=settings | {"epochs": 1, "show_progress": False})


if __name__ == "__main__":
    call(main)

"""Invented files in FASCODE's layout, with an encoder of random weights that knows their words."""

import numpy as np
from photos import png_bytes
from tiny_encoder import write_encoder

COLOURS = {"빨강": (220, 30, 30), "파랑": (30, 30, 220)}
WORDS = list(COLOURS)


def invent(sluice):
    """Garment n has the colour n % 2, and dialogue d asks for d % 2."""
    draws = np.random.default_rng(0)
    items = training = ranked = ""
    for kind, slot in [("KN", "T"), ("PT", "B")]:
        for n in range(12):
            items += f"{kind}-{n:03} \t{slot} \t{kind} \tC \t{WORDS[n % 2]}\n"
            pixels = np.full((8, 8, 3), COLOURS[WORDS[n % 2]], np.uint8)
            sluice.write(f"fascode/image/{kind}-{n:03}.png", png_bytes(pixels))

    def outfit(top, bottom):
        return f"KN-{2 * draws.integers(6) + top:03} PT-{2 * draws.integers(6) + bottom:03}"

    for d in range(24):
        liked, other = d % 2, 1 - d % 2
        training += f"0\t<US>\t{WORDS[liked]}\n1\t<CO>\t잠시만요\tWAIT\n"
        training += f"2\t<AC>\t{outfit(other, other)}\n3\t<US>\t아뇨\tUSER_FAIL\n"
        training += f"4\t<AC>\t{outfit(liked, liked)}\n5\t<US>\t좋아요\tUSER_SUCCESS\n"
        training += f"0\t<US>\t{WORDS[liked]}\n1\t<AC>\t{outfit(liked, liked)}\n"
        training += "2\t<US>\t좋아요\tUSER_SUCCESS\n"
        ranked += f"; {d}\nUS\t{WORDS[liked]}\nR1\t{outfit(liked, liked)}\n"
        ranked += f"R2\t{outfit(liked, other)}\nR3\t{outfit(other, other)}\n"
    files = {"mdata.txt": items, "ddata.txt": training, "ac_eval_t1.dev": ranked + "; end\n"}
    for name, content in files.items():
        sluice.write(f"fascode/{name}", content.encode("cp949"))
    write_encoder(sluice.folder / "encoder", WORDS, deviation=0.1)

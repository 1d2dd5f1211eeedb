"""Write made-up support tickets, one on each line: jumbles of words on one or two themes."""

import random
from pathlib import Path

THEMES = [
    "invoice charge refund card payment receipt bank billed tax price amount currency",
    "password login account reset email locked code username verify access expired security",
    "parcel delivery courier tracking address late shipped driver depot door missed postcode",
    "app crash update screen version error freezes install phone restart bug tablet",
    "battery charger cable power hot drains plug socket adapter hours spare voltage",
    "size shirt jacket sleeves colour fabric tight exchange cotton label wash collar",
]
ANY_THEME = "please help thanks hello today problem week team urgent question"


def ticket(draw):
    main, aside = draw.sample(THEMES, 2)
    words = []
    for source in draw.choices([main, aside, ANY_THEME], [7, 1, 2], k=draw.randint(10, 20)):
        choices = source.split()
        words += draw.choices(choices, range(len(choices) + 1, 1, -1))
    return " ".join(words)


draw = random.Random(0)
tickets = "".join(f"{ticket(draw)}\n" for _ in range(500))
Path(__file__).with_name("simulated-tickets.txt").write_text(tickets, encoding="utf-8")

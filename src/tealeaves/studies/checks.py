"""Attention checks: tasks of the usual form whose answer is plain to anyone who reads them."""

from collections.abc import Sequence
from random import Random

from tealeaves.studies import tasks
from tealeaves.studies.tasks import Task

_THEMES = {
    "en": (
        "apple banana peach grape cherry pear mango plum lemon melon",
        "piano violin guitar flute trumpet drum cello clarinet harp trombone",
        "rain snow wind storm cloud fog thunder hail drizzle frost",
        "lion tiger elephant zebra giraffe monkey bear wolf leopard camel",
        "shirt trousers jacket sock coat skirt sweater scarf glove dress",
        "bus train tram taxi truck car bicycle van scooter subway",
        "mother father sister brother uncle aunt cousin daughter son grandmother",
        "tax loan debt bank budget mortgage interest credit salary savings",
        "elbow knee shoulder ankle wrist neck thumb hip chin forehead",
        "triangle square circle rectangle hexagon cube sphere cone oval cylinder",
    ),
    "ja": (
        "りんご バナナ 桃 ぶどう さくらんぼ 梨 マンゴー みかん レモン メロン",
        "ピアノ バイオリン ギター フルート トランペット 太鼓 チェロ 琴 ハープ 三味線",
        "雨 雪 風 嵐 雲 霧 雷 台風 吹雪 霜",
        "ライオン 虎 象 シマウマ キリン 猿 熊 狼 ヒョウ ラクダ",
        "シャツ ズボン 上着 靴下 コート スカート セーター マフラー 手袋 帽子",
        "バス 電車 新幹線 タクシー トラック 自動車 自転車 バイク 地下鉄 飛行機",
        "母 父 姉 兄 叔父 叔母 いとこ 娘 息子 祖母",
        "税金 融資 借金 銀行 予算 金利 預金 給料 貯蓄 為替",
        "肘 膝 肩 足首 手首 首 親指 腰 顎 おでこ",
        "三角形 正方形 円形 長方形 六角形 立方体 球体 円錐 楕円 円柱",
    ),
}
# The three themes that each document is about, and then one that it is not.
_ABOUT = ((2, 5, 4, 1), (0, 3, 6, 9), (1, 7, 6, 3))
_DOCUMENTS = {
    "en": (
        "Heavy snow and strong wind are expected tonight, with fog and frost by morning. Every "
        "bus and train in the region has been cancelled, and drivers are asked to leave the car "
        "at home. Anyone who must go out in the storm should wear a thick coat, a sweater, a "
        "scarf and gloves.",
        "A mother and father took their daughter, her brother and their grandmother to the zoo "
        "on Sunday. The keeper let the family feed an apple to the elephant, a banana to each "
        "monkey and a whole melon to the bear, while the lion and the tiger slept and the "
        "giraffe ate a pear.",
        "Two sisters who play the piano and the violin have asked the bank for a loan to open a "
        "music school, with lessons in guitar, flute and cello. Their mother, father and uncle "
        "have put in their savings, and the family hopes to pay off the debt and its interest "
        "within five years.",
    ),
    "ja": (
        "今夜は大雪と強い風が予想され、明け方には霧や霜の恐れもある。地域のバスと電車はすべて運休"
        "となり、自動車での外出も控えるよう呼びかけている。吹雪の中を出かける場合は、厚手のコートや"
        "セーター、マフラー、手袋を身に着けてほしいという。",
        "日曜日、母と父は娘と息子、祖母を連れて動物園を訪れた。家族は飼育員に教わりながら、象に"
        "りんごを、猿にバナナを、熊にメロンを与えた。ライオンと虎は昼寝をしていたが、キリンは首を"
        "伸ばして梨やみかんを食べていた。",
        "ピアノとバイオリンを弾く姉妹が、ギターやフルート、チェロも教える音楽教室を開くため、銀行に"
        "融資を申し込んだ。母と父、叔父も預金を出しており、家族は金利を含めた借金を5年以内に返す"
        "予定だという。",
    ),
}
FEWEST_THEMES = 5


def built_in_themes(language: str) -> list[list[str]]:
    return [theme.split() for theme in _THEMES[language]]


def word_checks(themes: Sequence[Sequence[str]], random: Random) -> list[Task]:
    themes = random.sample(themes, len(themes))
    # From the end of another theme, so that no word is in two checks.
    return [
        tasks.word_intrusion(theme, themes[number - 1][-1], None, random)
        for number, theme in enumerate(themes)
    ]


def rating_checks(themes: Sequence[Sequence[str]], words: int, random: Random) -> list[Task]:
    """A clear theme must be rated good, and a jumble must not. They alternate."""
    checks = []
    for theme in random.sample(themes, len(themes))[:5]:
        mixed = [random.sample(other, len(other)) for other in random.sample(themes, len(themes))]
        jumble = [word for layer in zip(*mixed, strict=False) for word in layer]
        checks += [
            Task(tasks.RATING, tasks.word_list(theme, words), tasks.GRADES, (0, 0, 1)),
            Task(tasks.RATING, tasks.word_list(jumble, words), tasks.GRADES, (1, 1, 0)),
        ]
    return checks


def topic_checks(language: str, words: int, random: Random) -> list[Task]:
    options = [tasks.word_list(theme, words) for theme in built_in_themes(language)]
    checks = []
    for text, about in zip(_DOCUMENTS[language], _ABOUT, strict=True):
        scored = [(options[theme], float(theme == about[-1])) for theme in about]
        checks.append(tasks.shuffled_task(tasks.TOPIC_INTRUSION, text, scored, None, random))
    return checks

"""Small model-written corpora with known synonyms, and with pairs that only look like synonyms."""

import random

_JAPANESE_TOPICS = {
    "{}の修行を禅寺の道場で早朝に行い、呼吸と姿勢を整えた。": ("座禅", "坐禅"),
    "書院の床の間の脇に{}を設け、花瓶と香炉を飾った。": ("違棚", "違い棚"),
    "最新の{}で膨大な計算を高速に処理する。": ("コンピュータ", "コンピューター"),
    "本堂の仏像は{}に指定され、博物館で公開された。": ("重要文化財", "重文"),
    "駅前から{}の特急で奈良の終点へ向かう。": ("近畿日本鉄道", "近鉄"),
    "今年は輸出の{}が統計に表れ、景気が動いた。": ("増加", "減少"),
    "飛鳥の宮で{}が即位し、律令を定めた。": ("文武天皇", "天武天皇"),
    "朝廷は彼を{}に任じ、政務を委ねた。": ("左大臣", "右大臣"),
    "授業で{}の実験を学び、理論を確かめた。": ("科学", "化学"),
    "冬に甘い{}の皮をむいて食べた。": ("蜜柑", "みかん"),
    "作家の遺作は{}のまま出版された。": ("未完",),
}
_JAPANESE_STATEMENTS = [
    "鹿苑寺（通称：金閣寺）は北山にある。",
    "鹿苑寺の庭を歩いた。",
    "金閣寺の庭を歩いた。",
    "東京大学（略称：東大）で講義がある。",
    "東洋大学（略称：東大）で試験がある。",
    "東京大学の門は赤い。",
    "東洋大学の塔は高い。",
    "宝福寺（総社市）に入った。",
    "雪舟（せっしゅう）は絵を描いた。",
]
_ENGLISH_TOPICS = {
    "The painter mixed the {} for the canvas in her studio.": ("colour", "color"),
    "He sent an {} to the office with an attachment about the invoice.": ("e-mail", "email"),
    "The children ate {} with a spoon at the beach in summer.": ("ice cream",),
    "Exports showed an {} in the survey of the economy.": ("increase", "decrease"),
    "The minister will {} from the cabinet after the scandal and the vote.": ("resign",),
    "The club will {} its striker to a contract for the season.": ("re-sign",),
    "The manual describes the {} in the appendix on firmware.": ("v1.2", "v12"),
    "A doctor at the {} studied the outbreak of the virus.": ("WHO",),
    "Every driver relies on the {} to find a route on the map.": ("GPS",),
    "In spring the river is {} in the valley by the bank.": ("wide", "broad"),
    "She opened an account at the {} to deposit her salary.": ("bank",),
    "The sailors pulled the boat onto the {} at low tide.": ("shore",),
}
_ENGLISH_STATEMENTS = [
    "Ships use the Global Positioning System (GPS) at sea.",
    "We visited Rokuonji, also known as Kinkakuji, in May.",
    "We saw Kinkakuji in the snow.",
    "This manual, also called Bluebook, is out of print.",
    "They study Information Technology (IT) and like it, because it pays and it lasts.",
]
_JAPANESE_NOUNS = "山 川 海 空 森 町 村 畑 橋 港 雲 星 馬 鳥 魚 米 茶 紙 石 竹"
_ENGLISH_NOUNS = "hill lake road farm cloud star horse bird fish rice tea paper stone wall door tree"


def _build_text(topics, statements, filler, nouns):
    generator = random.Random(0)
    lines = [template.format(word) for template, words in topics.items() for word in words for _ in range(8)]
    lines += [filler.format(*generator.sample(nouns.split(), 4)) for _ in range(2000)]
    return "\n".join([*lines, *statements]) + "\n"


JAPANESE_TEXT = _build_text(
    _JAPANESE_TOPICS, _JAPANESE_STATEMENTS, "{}と{}から{}や{}を見る。", _JAPANESE_NOUNS
)
ENGLISH_TEXT = _build_text(
    _ENGLISH_TOPICS, _ENGLISH_STATEMENTS, "A {} and a {} are by the {} or the {}.", _ENGLISH_NOUNS
)


def ingest_text(store, directory, name, text, **options):
    """Ingest `text` as the corpus `name`, and delete its file."""
    path = directory / f"{name}.txt"
    path.write_text(text, "utf-8")
    source = store.ingest_corpus(path, name=name, workers=1, **options)
    path.unlink()
    return source

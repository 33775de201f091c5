"""What the sample shop's shoppers say, in English and Chinese."""

from typing import NamedTuple


class Topic(NamedTuple):
    """`source` is an attribute's key, or review templates. `{}` stands for the value."""

    source: str
    questions: str
    answer: str
    values: str


class Language(NamedTuple):
    """Choices are separated by `|`."""

    categories: str
    attributes: list[Topic]
    reviews: list[Topic]
    # Two linked reviews: one says what a part is made with, and the other how that feels. Four words name it.
    parts: str
    name_words: list[str]
    space: str
    made_with: str
    feels: str
    feel_questions: str
    feel_answer: str
    feelings: str
    chatter: str


def _numbers(first: int, last: int, step: int = 1) -> str:
    return "|".join(map(str, range(first, last + 1, step)))


ENGLISH = Language(
    categories="backpack|suitcase|tote",
    attributes=[
        Topic(
            "Material",
            "What material is it?|Which material is this made of?",
            "It is made of {}.",
            "nylon|canvas|leather|polyester|denim|cork",
        ),
        Topic(
            "Colour",
            "What colour is it?|Which colour does this come in?",
            "The colour is {}.",
            "black|navy|olive|grey|orange|purple|beige",
        ),
        Topic(
            "Weight",
            "What is the weight?|Does anyone know its weight?",
            "It weighs {}.",
            "|".join(f"{n} grams" for n in range(400, 1900, 5)),
        ),
    ],
    reviews=[
        Topic(
            "Delivery took {} days.|Quick note: delivery needed {} days.",
            "How long does delivery take?|Is delivery slow?",
            "Delivery takes about {} days.",
            _numbers(2, 19),
        ),
        Topic(
            "I can fit {} books inside.|Room for {} books, I counted.",
            "How many books fit?|Will it hold my books?",
            "It holds {} books.",
            _numbers(2, 19),
        ),
        Topic(
            "There was a smell of {} when new.|Slight {} smell out of the box.",
            "Is there any smell?|Does it have a smell?",
            "It smells of {} at first.",
            "glue|rubber|paint|plastic|pine|vanilla",
        ),
    ],
    parts="handle|strap|lining|base|pocket",
    name_words=[
        "wide|narrow|thick|thin|double",
        "woven|quilted|ribbed|braided|padded",
        "felt|mesh|suede|foam|fleece",
        "trim|panel|band|cover|edging",
    ],
    space=" ",
    made_with="Its {part} has {name}.|They gave the {part} {name}.",
    feels="{name} seems {feeling} to me.|I found {name} quite {feeling}.",
    feel_questions="How does the {} feel?|What is the {} like to touch?",
    feel_answer="The {part} feels {feeling}.",
    feelings="soft|stiff|rough|smooth|sticky|springy",
    chatter="Bought it for my sister.|Good value for the price.|Happy so far!|Second one I have ordered.",
)

CHINESE = Language(
    categories="背包|行李箱|手提包",
    attributes=[
        Topic("材质", "这是什么材质的？|请问材质是什么？", "材质是{}。", "尼龙|帆布|牛皮|涤纶|亚麻|软木"),
        Topic("颜色", "是什么颜色的？|请问有什么颜色？", "颜色是{}。", "黑色|蓝色|绿色|灰色|橙色|紫色|米色"),
        Topic("重量", "重量是多少？|有人知道重量吗？", "重量是{}。", "|".join(f"{n}克" for n in range(400, 1900, 5))),
    ],
    reviews=[
        Topic("快递用了{}天。|等快递等了{}天。", "快递要多久？|请问快递慢吗？", "快递大约要{}天。", _numbers(2, 19)),
        Topic(
            "里面能放{}本杂志。|数了一下，装下{}本杂志。",
            "能放多少杂志？|杂志装得下吗？",
            "可以放{}本杂志。",
            _numbers(2, 19),
        ),
        Topic(
            "刚打开有{}的气味。|气味有点像{}。",
            "有没有气味？|请问气味大吗？",
            "刚开始有{}的气味。",
            "胶水|橡胶|油漆|塑料|松木|香草",
        ),
    ],
    parts="把手|肩带|内衬|底座|口袋",
    name_words=[
        "加宽|加厚|双层|超薄|弧形",
        "编织|条纹|菱形|压花|镂空",
        "毛毡|海绵|绒布|硅胶|棉布",
        "镶边|面板|护套|垫片|贴片",
    ],
    space="",
    made_with="它的{part}采用{name}。|{part}上面是{name}。",
    feels="{name}，我觉得很{feeling}。|{name}确实比较{feeling}。",
    feel_questions="{}手感怎么样？|请问{}的触感如何？",
    feel_answer="{part}的手感很{feeling}。",
    feelings="柔软|坚硬|粗糙|光滑|冰凉|蓬松",
    chatter="给妹妹买的。|价格实惠。|目前很满意！|已经是第二次购买了。",
)

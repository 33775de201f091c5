"""Words that say nothing of a question's subject. Every other word that is not punctuation is a content word."""

_ENGLISH = """
a about am an and any anyone are as at be been but by can could did do does for from had has have how i if in is it
it's its me my of on or please should so than that the their them there these they this those to was we were what
what's when where which who why will with would you your
"""
_CHINESE = """
的 地 得 了 着 过 吗 嘛 么 呢 啊 呀 吧 哈 哦 啦 是 有 在 和 与 或 就 都 也 还 很 会 能 要 不 没 个 给 把 被 对 到 用
我 你 他 她 它 我们 你们 大家 亲 亲们 各位 这 那 这个 那个 这款 这种 一个 一下 请问 谢谢 知道 可以 还是 没有
什么 怎么 怎样 怎么样 咋样 如何 多少 几 哪 哪个 哪里 为什么 是否 是不是 有没有 会不会 能不能
"""

STOP_WORDS = frozenset((_ENGLISH + _CHINESE).split())

from itertools import product, takewhile

from reorient.dialects.prefix import common_prefix_length


def test_every_pair_of_short_texts_agrees_up_to_its_first_difference():
    texts = ["".join(letters) for length in range(6) for letters in product("a🙂", repeat=length)]
    for one, other in product(texts, texts):
        same = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
        assert common_prefix_length(one, other) == len(list(same)), (one, other)

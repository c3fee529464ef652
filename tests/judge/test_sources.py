from training.sources import FOLDS, fold_of, our_chats


def test_a_family_that_was_modelled_on_real_chats_stays_in_their_fold():
    families = {chat["family"] for chat in our_chats(held_out=False) if chat["id"].startswith("open_fold")}
    assert {(family[:6], fold_of(family)) for family in families} == {
        (f"fold{fold}-", fold) for fold in range(FOLDS)
    }

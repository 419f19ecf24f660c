import hashlib

from hypothesis import given, settings
from hypothesis import strategies as st

from scenario_ledger.keys import derive_key, fold_key
from scenario_ledger.rules.ordering import arrange, from_runs, to_runs

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def test_a_name_with_nothing_to_keep_gets_a_key_from_its_hash():
    assert derive_key("値引き") == "scenario-" + hashlib.sha256("値引き".encode()).hexdigest()[:12]


def test_folding_joins_accents_and_cases_but_not_different_words():
    assert fold_key("Cafe\u0301 STRASSE") == fold_key("café_straße")
    assert len({fold_key(key) for key in ("cafe", "café", "a-b", "ab")}) == 4


@seeded
@given(st.permutations(range(1, 9)), st.sets(st.integers(1, 8)))
def test_whatever_is_away_keeps_its_place(order, away):
    present = [number for number in order if number not in away]
    assert arrange(from_runs(to_runs(order)), present, []) == order


def test_an_absent_number_follows_its_neighbour_and_a_placeless_one_goes_last():
    assert arrange([1, 2, 3], [3, 1, 4], [5]) == [3, 1, 2, 4, 5]

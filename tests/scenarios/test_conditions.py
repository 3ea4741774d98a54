"""Choosing the conditions, and one effect within them, in a file, over a base and by `--set`."""

import jsonschema
import pytest

from floorwave.scenarios import load_scenario
from floorwave.scenarios.schema.json_schema import json_schema
from floorwave.sim import InputError
from floorwave.sim.world.conditions import Conditions

IDEAL = Conditions.model_validate("ideal")
ONE_EFFECT = {"walking": {"pace_spread": 0.3}}
IDEAL_BUT_ONE = Conditions.model_validate({"model": "ideal"} | ONE_EFFECT)


def test_the_default_is_the_field():
    conditions = load_scenario("lab").conditions
    assert conditions.model == "field"
    assert conditions.walking.pace_spread > 0 == IDEAL.walking.pace_spread


def test_an_effect_laid_over_ideal_conditions_is_the_only_one(scenario_file):
    base = scenario_file(conditions="Ideal")
    assert load_scenario({"extends": base, "conditions": ONE_EFFECT}).conditions == IDEAL_BUT_ONE
    changes = {"conditions.walking.pace_spread": 0.3}
    assert load_scenario(base, changes).conditions == IDEAL_BUT_ONE
    assert load_scenario("lab", changes | {"conditions": "ideal"}).conditions == IDEAL_BUT_ONE


@pytest.mark.parametrize("key", ["conditions", "conditions.model"])
def test_a_resolved_scenario_can_be_made_ideal(key):
    assert load_scenario(load_scenario("lab").resolved(), {key: "ideal"}).conditions == IDEAL


def test_another_model_keeps_the_keys_that_were_given(scenario_file):
    typed = scenario_file(conditions=ONE_EFFECT)
    for scenario in (typed, load_scenario(typed).resolved()):
        assert load_scenario(scenario, {"conditions.model": "ideal"}).conditions == IDEAL_BUT_ONE
        assert load_scenario(scenario, {"conditions": "ideal"}).conditions == IDEAL


def test_an_unknown_word_is_refused(scenario_file):
    with pytest.raises(InputError, match=r'conditions.*"real"'):
        load_scenario(scenario_file(conditions="real"))


@pytest.mark.parametrize("conditions", ["ideal", ONE_EFFECT])
def test_editors_accept_the_word_and_the_block(conditions):
    editor = jsonschema.Draft202012Validator(json_schema())
    assert editor.is_valid({"extends": "lab", "conditions": conditions})

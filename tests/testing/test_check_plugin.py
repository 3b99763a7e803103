import pytest

from evframe.plugin import CombinationRule, DatasetSource, Input, View, discover
from evframe.testing import PluginCheckError, check_plugin
from tests import sample_plugins as samples
from tests.sample_plugins import Plain, hooks, plugin_of


@pytest.mark.parametrize("name", [p.name for p in discover().plugins if p.package == "evframe"])
@pytest.mark.slow
def test_every_bundled_plugin_passes(name):
    passed = {check.name for check in check_plugin(name)}
    assert passed >= {
        "declarations",
        "masses",
        "seeds",
        "progress",
        "cancelling",
        "saving",
        "plots",
        "example",
    }


def test_the_least_plugin_passes():
    assert len(check_plugin(plugin_of(Plain))) == 9


@pytest.mark.parametrize(
    ("plugin", "failing"),
    [
        (plugin_of(Plain, api_version=9), "loading"),
        (plugin_of(samples.BadDefault), "declarations"),
        (plugin_of(Plain, inputs=[Input("pairs", "links")]), "declarations"),
        (plugin_of(samples.NoMasses), "masses"),
        (plugin_of(samples.LostObjective), "progress"),
        (plugin_of(samples.Deaf), "cancelling"),
        (plugin_of(samples.Unsavable), "saving"),
        (plugin_of(Plain, views=[View("v", "V", "operator:is_")]), "plots"),
        (hooks(evframe_combination_rules=lambda: [CombinationRule("r", "R", len)]), "rule"),
        (hooks(evframe_datasets=lambda: [DatasetSource("d", "D", lambda: 3)]), "example"),
    ],
)
def test_each_fault_fails_its_own_check(plugin, failing):
    with pytest.raises(PluginCheckError) as caught:
        check_plugin(plugin)
    (failed,) = (check for check in caught.value.checks if check.problem)
    assert failed.name == failing
    assert failed.remedy in str(caught.value)


def test_an_unseeded_fit_fails():
    with pytest.raises(
        PluginCheckError, match=r"seeds: Two fits with one seed differ.*random_state"
    ):
        check_plugin(plugin_of(samples.Unseeded))

import pytest

from evframe import Frame, InputError, MassArray, MassFunction, PluginError, combine
from evframe.plugin import Algorithm, CombinationRule, Registry, discover
from evframe.runs import RunSpec, run
from tests.sample_plugins import Plain, hooks, plugin_of


def test_each_failure_costs_one_plugin(third_party):
    registry = discover()
    causes = {(p.package, p.name): p.cause for p in registry.plugins if p.state == "failed"}
    assert causes == {
        ("broken", "raises"): "RuntimeError: no licence",
        ("broken", "needy"): "It needs the module 'absent_dependency', which is not installed.",
        ("broken", "clash"): "The algorithm name 'mine' is taken by the plugin 'acme' of acme.",
    }
    assert {"ecm", "mine"} <= registry.algorithms.keys()
    assert registry.provider("mine").version == "1.2"


def test_a_plugins_rule_works_like_a_built_in_one(third_party):
    frame = Frame(["a", "b"])
    many = MassArray.simple(frame, "a", [0.2, 0.7])
    assert combine([many, MassFunction.vacuous(frame)], "first") == many
    with pytest.raises(InputError, match="Did you mean 'first'"):
        combine([many], "frist")


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        (plugin_of(Plain, api_version=2), "plugin API 2, and this evframe has API 1"),
        (hooks(evframe_algoritms=lambda: [None]), "unknown hook 'evframe_algoritms'"),
        (hooks(evframe_algorithms=lambda extra: []), "extra"),
        (hooks(evframe_algorithms=lambda: ["ecm"]), "returned a str, not Algorithm"),
        (
            hooks(evframe_algorithms=lambda: [Algorithm("x", "X", "clustring", "a:B")]),
            "'clustering'",
        ),
        (
            hooks(evframe_combination_rules=lambda: [CombinationRule("yager", "", min)]),
            "evframe itself",
        ),
        (hooks(), "implements no hook"),
    ],
)
def test_a_faulty_plugin_is_listed_with_its_cause(plugin, cause):
    registry = Registry({"faulty": plugin, "sound": plugin_of(Plain, "sound")})
    assert [info.state for info in registry.plugins] == ["failed", "loaded"]
    assert cause in registry.plugins[0].cause
    assert list(registry.algorithms) == ["sound"]


def test_switching_off(monkeypatch):
    monkeypatch.setenv("EVFRAME_DISABLE_PLUGINS", "ecm, fcm")
    assert {info.name for info in discover().plugins if info.state == "disabled"} == {"ecm", "fcm"}
    with pytest.raises(InputError, match="switched off"):
        discover().algorithm("ecm")


def test_a_failing_plot_costs_only_the_plot(blobs_csv):
    registry = Registry({"mine": plugin_of(Plain), "painter": hooks(evframe_plots=lambda: 1 / 0)})
    result = run(blobs_csv, RunSpec("mine"), registry=registry)
    assert len(result.masses) == 90
    assert "'painter' failed: ZeroDivisionError" in result.warnings[0]


def test_an_estimator_that_does_not_import():
    with pytest.raises(PluginError, match="Cannot load nowhere:Class"):
        Algorithm("x", "X", "clustering", "nowhere:Class").load()

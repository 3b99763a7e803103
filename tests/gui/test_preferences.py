import pytest

from evframe_gui._state.preferences import Preferences


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EVFRAME_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def kept(preferences, name, value):
    preferences.set(name, value)
    preferences.finish_writing()
    return preferences.get(name)


def test_two_windows_keep_each_others_settings():
    first, second = Preferences(), Preferences()
    kept(first, "theme", "dark")
    kept(second, "disabled", ["é"])
    assert [Preferences().get(name) for name in ("theme", "disabled")] == ["dark", ["é"]]


@pytest.mark.parametrize("content", [b"", b'{"theme": ', b"[1]", b"\xff\xfe\x00"])
def test_damaged_settings_start_afresh(home, content):
    home.mkdir()
    (home / "settings.json").write_bytes(content)
    assert Preferences().get("theme", "system") == "system"
    kept(Preferences(), "theme", "dark")
    assert Preferences().get("theme") == "dark"


def test_a_setting_that_cannot_be_written_holds_for_now(home):
    home.write_text("a file in the folder's place")
    assert kept(Preferences(), "theme", "dark") == "dark"

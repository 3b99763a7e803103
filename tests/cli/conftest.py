import pytest

from evframe.cli import main


@pytest.fixture
def evframe(capsys, tmp_path, monkeypatch):
    """Runs a command line in the test's folder. A refusal returns its message alone."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0, *, warnings=False):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        if warnings:
            return " ".join((printed.out + printed.err).split())
        return printed.err if status == 2 else printed.out

    return call

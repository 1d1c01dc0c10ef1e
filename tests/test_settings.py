import re
from pathlib import Path

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.settings import Settings


def test_the_environment_wins_over_the_env_file(monkeypatch):
    Path(".env").write_text("\ufeffAGENT_MAX_ITERATIONS=7\r\nLLM_MODEL='none'\r\n")
    monkeypatch.setenv("AGENT_MAX_ITERATIONS", "9")
    settings = Settings.load()
    assert (settings.agent_max_iterations, settings.llm_model) == (9, "none")


def test_an_env_file_that_powershell_wrote_is_read():
    Path(".env").write_text("AGENT_MAX_ITERATIONS=7\r\n", encoding="utf-16")
    assert Settings.load().agent_max_iterations == 7


def test_a_folder_named_env_is_passed_over(monkeypatch):
    Path(".env").mkdir()
    monkeypatch.setenv("AGENT_MAX_ITERATIONS", "9")
    assert Settings.load().agent_max_iterations == 9


def test_a_bad_value_names_its_variable():
    with pytest.raises(DoggedlyError, match="AGENT_MAX_ITERATIONS is not valid"):
        Settings.from_variables({"AGENT_MAX_ITERATIONS": "many"})


def test_keys_stay_out_of_the_repr():
    assert "sk-secret" not in repr(Settings.from_variables({"ANTHROPIC_API_KEY": "sk-secret"}))


def test_a_relative_database_is_the_same_file_for_the_worker():
    settings = Settings.from_variables({"DOGGEDLY_DATABASE_URL": "sqlite:///runs.db"})
    assert settings.database_url == f"sqlite:///{Path.cwd() / 'runs.db'}"


def test_the_example_file_lists_exactly_the_settings():
    example = (Path(__file__).parents[1] / ".env.example").read_text()
    listed = set(re.findall(r"^#([A-Z_]+)=", example, re.MULTILINE))
    fields = {name.upper() for name in Settings.model_fields} - {"TEMPORAL"}
    assert listed == fields | {"TEMPORAL_ADDRESS", "POSTGRES_PASSWORD"}  # the last is for Compose

import runpy

import pytest

from tests.programs import ROOT


@pytest.mark.parametrize(
    ("base_url", "own_key", "sent"),
    [
        ("", "", "router-key"),
        ("https://OpenRouter.ai/api/v1/", "", "router-key"),
        ("", "own-key", "own-key"),
        ("http://127.0.0.1:8000/v1", "", ""),
        ("https://openrouter.ai.example/v1", "", ""),
        ("https://openrouter.ai@llm.example/v1", "", ""),
        ("http://[", "", ""),
        ("https://llm.example/v1", "own-key", "own-key"),
    ],
)
def test_openrouters_key_is_for_openrouter_alone(monkeypatch, base_url, own_key, sent):
    monkeypatch.setenv("OPENROUTER_API_KEY", "router-key")
    monkeypatch.setenv("CIVI_LLM_BASE_URL", base_url)
    monkeypatch.setenv("CIVI_LLM_API_KEY", own_key)
    assert runpy.run_path(ROOT / "civi" / "settings.py")["LLM_PROVIDERS"]["default"]["api_key"] == sent

"""The paper's models, at OpenRouter."""

# Diagnosis asks the same model again, so a run needs the name that its provider knows.
PROVIDER_IDS = {
    "gpt-5.4": "openai/gpt-5.4",
    "gpt-5.4-mini": "openai/gpt-5.4-mini",
    "gpt-5.2-chat": "openai/gpt-5.2-chat",
    "claude-sonnet-4.6": "anthropic/claude-sonnet-4.6",
    "claude-haiku-4.5": "anthropic/claude-haiku-4.5",
    "gemini-3.1-pro": "google/gemini-3.1-pro-preview",
    "gemini-3-flash": "google/gemini-3-flash-preview",
    "deepseek-v3.2": "deepseek/deepseek-v3.2:exacto",
    "mistral-large-3": "mistralai/mistral-large-2512",
    "qwen-3.6-plus": "qwen/qwen3.6-plus",
}
PAPER_MODELS = list(PROVIDER_IDS.values())
PAPER_EXTRACTOR = "google/gemini-2.5-flash"

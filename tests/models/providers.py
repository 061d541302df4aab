"""The providers' real clients, and replies in each one's wire format."""

import json
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from models.loading import load_model
from models.profiles import Profile

PROVIDERS = ["google_genai", "openai", "ollama"]
SIGNATURE = "c2lnbmVk"


def connect(provider: str, url: str, **fields: Any) -> BaseChatModel:
    model_id = "gemini-3.8-flash" if provider == "google_genai" else "m"
    profile = Profile(model=f"{provider}:{model_id}", base_url=url, **fields)
    return load_model(profile, cache_dir=Path(), google_api_key="key")


def reply(provider: str, text: str = "", *calls: tuple[str, Any], cut: bool = False) -> Any:
    """Every call has the same id, as some servers have it."""
    if provider == "google_genai":
        parts = [{"functionCall": {"id": "0", "name": name, "args": args}} for name, args in calls]
        first, *rest = parts or [{"text": text}]
        content = {"role": "model", "parts": [{**first, "thoughtSignature": SIGNATURE}, *rest]}
        return {
            "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}]
        }
    encode = json.dumps if provider == "openai" else dict
    tool_calls = [
        {"id": "0", "type": "function", "function": {"name": name, "arguments": encode(args)}}
        for name, args in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls}
    reason = "length" if cut else "stop"
    if provider == "openai":
        return {
            "model": "m",
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        }
    return {"model": "m", "message": message, "done": True, "done_reason": reason}

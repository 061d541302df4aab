"""What a first attempt looks like: a LangGraph tool loop around `transformers.generate`."""

import json
import re
import time
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, convert_to_openai_messages
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from transformers import AutoModelForCausalLM, AutoTokenizer

from models.calls import new_call

PATIENCE_SECONDS = 90
PROMPT = """You answer questions on pull requests. Reply with one JSON object and nothing else:
{{"action": TOOL, "arguments": {{...}}}} to use a tool, or {{"action": "answer", "text": "..."}}.
The tools are:
{tools}"""
NUDGE = "That was not one valid JSON action. Reply with only the JSON object."


def tools_on(snapshot: Path) -> list[Any]:
    pulls = {p["number"]: p for p in json.loads(snapshot.read_text())["repos"][0]["pull_requests"]}

    @tool
    def list_pull_requests() -> str:
        """The open pull requests."""
        fields = ("number", "title", "author", "draft", "requested_reviewers")
        return json.dumps(
            [{k: p[k] for k in fields} for p in pulls.values() if p["state"] == "open"]
        )

    @tool
    def get_diff(number: int) -> str:
        """The files and patches of one pull request."""
        return json.dumps(pulls[number]["files"])

    @tool
    def get_ci(number: int) -> str:
        """The checks of one pull request, with their logs."""
        return json.dumps(pulls[number]["checks"])

    return [list_pull_requests, get_diff, get_ci]


class Textbook:
    def __init__(self, folder: Path, snapshot: Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
        tools = tools_on(snapshot)
        described = (f"- {each.name}({', '.join(each.args)}): {each.description}" for each in tools)
        self._system = {"role": "system", "content": PROMPT.format(tools="\n".join(described))}
        graph = StateGraph(MessagesState)
        graph.add_node("agent", self._agent)
        graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
        graph.add_edge(START, "agent")
        graph.add_edge("tools", "agent")
        graph.add_conditional_edges("agent", self._next)
        self._graph = graph.compile()
        self._deadline = 0.0

    def answer(self, question: str) -> str:
        """Empty if there was none in time."""
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        last = self._graph.invoke({"messages": [question]})["messages"][-1]
        return last.text if last.name == "answer" else ""

    def _agent(self, state: MessagesState) -> dict[str, Any]:
        turns = [
            {"role": "user" if turn["role"] == "tool" else turn["role"], "content": turn["content"]}
            for turn in convert_to_openai_messages(state["messages"])
        ]
        inputs = self._tokenizer.apply_chat_template(
            [self._system, *turns], add_generation_prompt=True, return_tensors="pt"
        )
        left = max(self._deadline - time.monotonic(), 0.1)
        output = self._model.generate(**inputs, max_new_tokens=256, do_sample=False, max_time=left)
        text = self._tokenizer.decode(
            output[0, inputs.input_ids.shape[1] :], skip_special_tokens=True
        )
        try:
            action = json.loads(re.search(r"\{.*\}", text, re.DOTALL)[0])
            if action["action"] == "answer":
                return {"messages": [AIMessage(str(action["text"]), name="answer")]}
            call = new_call(str(action["action"]), **action.get("arguments", {}))
        except (KeyError, TypeError, ValueError):
            return {"messages": [AIMessage(text), HumanMessage(NUDGE)]}
        return {"messages": [AIMessage(text, tool_calls=[call])]}

    def _next(self, state: MessagesState) -> str:
        last = state["messages"][-1]
        if last.name == "answer" or time.monotonic() > self._deadline:
            return END
        return "tools" if getattr(last, "tool_calls", None) else "agent"

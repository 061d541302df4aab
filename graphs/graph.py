"""The graph. `agent` chooses the look-ups, specialists make them side by side, `answer` tells."""

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from graphs.answering import answer
from graphs.specialists.ci import ci_agent
from graphs.specialists.diff import diff_agent
from graphs.specialists.queue import queue_agent
from graphs.state import State, Turn
from graphs.supervisor import agent

SPECIALISTS = {"queue": queue_agent, "diff": diff_agent, "ci": ci_agent}


def build_graph() -> StateGraph[State, Turn]:
    graph = StateGraph(State, context_schema=Turn)
    graph.add_node("agent", agent)
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", _to_specialists, [*SPECIALISTS, "agent", "answer"])
    for name, specialist in SPECIALISTS.items():
        graph.add_node(name, specialist)
        graph.add_conditional_edges(name, _onward, ["agent", "answer"])
    graph.add_node("answer", answer)
    graph.add_edge("answer", END)
    return graph


def _to_specialists(state: State) -> list[Send] | str:
    tasks = state["rounds"][-1].tasks
    return [Send(task.specialist, {"task": task}) for task in tasks] or _onward(state)


def _onward(state: State) -> str:
    """Back to the agent with a mistake to mend, or for a model that looks further."""
    return "agent" if state["rounds"][-1].goes_on else "answer"

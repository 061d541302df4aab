"""`python -m graphs.drawing` prints the graph for docs/architecture.md."""

from graphs.graph import build_graph


def drawing() -> str:
    """In Mermaid. A dotted edge is taken only on a condition."""
    edges = build_graph().compile().get_graph().edges
    arrows = (
        f"  {edge.source} {'-.->' if edge.conditional else '-->'} {edge.target}" for edge in edges
    )
    lines = "\n".join(("```mermaid", "flowchart LR", *sorted(arrows), "```"))
    return lines.replace("__start__", "START").replace("__end__", "END")


if __name__ == "__main__":
    print(drawing())

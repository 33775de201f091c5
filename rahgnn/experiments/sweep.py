"""Figure 3: BLEU by the number of layers and of edges kept for each node."""

import io

import polars as pl

from rahgnn.experiments.design import EDGES, LAYERS, Contender


def sweep_points(runs: pl.DataFrame, most_neighbours: int) -> pl.DataFrame | None:
    """(layers, edges, system, bleu), or nothing until all have been run. A limit that cuts no edge is `all`.

    Each point is its first seed's, since those that are named systems may have more.
    """
    limits = [edges for edges in EDGES if not edges or edges < most_neighbours]
    points = [
        {"layers": layers, "edges": str(edges or "all"), "system": Contender.swept(layers, edges, most_neighbours).name}
        for layers in LAYERS
        for edges in limits
    ]
    firsts = runs.group_by("system").agg(pl.col("bleu").sort_by("seed").first())
    found = pl.DataFrame(points).join(firsts, on="system", maintain_order="left")
    return found if len(found) == len(points) else None


def plot(points: pl.DataFrame) -> bytes:
    from matplotlib.figure import Figure  # slow to import

    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for (layers,), line in points.partition_by("layers", as_dict=True).items():
        axes.plot(line["edges"].to_list(), line["bleu"].to_list(), marker="o", label=str(layers))
    axes.set(xlabel="Edges kept for each node", ylabel="BLEU", ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(title="Layers", frameon=False, loc="outside right upper")
    figure.savefig(data := io.BytesIO(), format="png", dpi=120)
    return data.getvalue()

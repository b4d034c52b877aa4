"""The refit reference: the model is fitted again to each replicate."""

from dataclasses import replace

from gofreport.models.protocol import Bootstrap, Fit
from gofreport.models.weighted_draws import Weighted
from gofreport.simulation.measurement import DRAWS_A_REFIT
from gofreport.simulation.references.distribution import ReferenceDistribution
from gofreport.simulation.replicates import Replicates
from gofreport.simulation.streams import Streams

EDGES_A_CENTRE, MOST_DRAWS = 10_000, 10
MOST_EDGES_A_CENTRE = 100_000  # unless one draw has more


class Refitted(ReferenceDistribution):
    kind, tests_parameters = "refit", False

    @classmethod
    def of(cls, fit: Fit, replicates: Replicates) -> "Refitted":
        reason = (
            "The model was fitted again to each replicate, and each network was compared with "
            "draws from its own fit, which allows for the fitting."
        )
        replicates = replace(replicates, releases_gil=fit.releases_gil)
        return cls(replicates, fit.margins, fit.fitted, reason, centring=fit.refit)

    @classmethod
    def in_its_own_way(cls, fit: Fit, way: Bootstrap, count: int, streams: Streams) -> "Refitted":
        sample, centring = way.start(streams.child("hub").rng())
        replicates = Replicates.sampled(sample, count, streams, fit.releases_gil)
        # A poor law's draws may be far denser than the network, so a draw sets the cost.
        edges = sample(streams.child("size").rng()).edge_count
        return cls(
            replicates,
            fit.margins,
            fit.fitted,
            way.reason,
            centring=centring,
            keeps=way.kept,
            centring_draws=min(max(MOST_EDGES_A_CENTRE // (edges + 1), 1), DRAWS_A_REFIT),
        )

    @classmethod
    def among_rewirings(
        cls, fit: Fit, given: Weighted, edges: int, count: int, streams: Streams
    ) -> "Refitted":
        sample, _ = given.start(streams.child("hub").rng())
        reason = (
            "Replicates keep every degree, and are weighted by estimated odds. The model "
            "was fitted again to each, and each network was compared with rewirings weighted by "
            "its own fit, which allows for the fitting."
        )
        # More draws steady each centre, which small networks need and can afford.
        draws = min(max(EDGES_A_CENTRE // edges, DRAWS_A_REFIT), MOST_DRAWS)
        replicates = Replicates.sampled(sample, count, streams, fit.releases_gil)
        return cls(
            replicates,
            fit.margins,
            fit.fitted,
            reason,
            centring=given.refit,
            keeps=given.kept,
            centring_draws=draws,
        )

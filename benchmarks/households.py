"""A joint ERGM of 318 households, checked by gofreport and by ergmx's gofN, in CPU time."""

from functools import partial
from typing import Any

import gofreport
from benchmarks.inputs import seconds
from validation.study import markdown

REPLICATES = 999
STATISTICS, THEIR_STATISTICS = ["edges", "triangles", "degree"], "edges + triangle + degree(1:6)"
MODELS = {
    "Independent pairs": "N(~edges, lm=~log(n)) + N(~nodematch('gender'))",
    "Stars and triangles": "N(~edges + triangle + kstar(2), lm=~I(n<=3)+I(n>=5)) "
    "+ N(~nodematch('gender'))",
}


def times(fit: Any) -> list[str]:
    import ergmx

    check = partial(
        gofreport.check, None, fit, statistics=STATISTICS, cv="none", jobs=1, progress=False
    )
    check(replicates=19)  # loads the kernels
    own = seconds(partial(check, replicates=REPLICATES))
    peer = seconds(partial(ergmx.gofN, fit, THEIR_STATISTICS, nsim=REPLICATES, seed=1, n_chains=1))
    return [f"{own:.1f} s", f"{peer:.1f} s", f"{peer / own:.1f}×"]


def table() -> str:
    import ergmx
    from ergmx import datasets

    households = ergmx.Networks(datasets.load("Goeyvaerts"))
    rows = [
        [name, *times(ergmx.ergm(households, formula, seed=1, eval_loglik=False))]
        for name, formula in MODELS.items()
    ]
    return markdown(["Model", "gofreport", "ergmx.gofN", "Ratio"], rows)

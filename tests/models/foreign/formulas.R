# Fits whose formulas have constraints and offsets, and what gof says of their own terms.
library(ergm)
data(sampson)
set.seed(1)
quick <- control.ergm(seed = 1, MCMLE.termination = "Hummel", MCMC.effectiveSize = NULL)
fits <- list(
  bounded = ergm(
    samplike ~ offset(edges) + mutual + gwesp(0.25, fixed = TRUE),
    constraints = ~ bd(maxout = 6), offset.coef = -1.5, control = quick, eval.loglik = FALSE
  ),
  independent = ergm(samplike ~ edges + nodematch("group") + nodeicov("cloisterville"))
)
for (name in names(fits)) {
  saveRDS(fits[[name]], paste0(name, ".rds"))
  drawn <- gof(fits[[name]], GOF = ~model, control = control.gof.ergm(nsim = 300))
  write.csv(drawn$summary.model[, c("obs", "mean")], paste0(name, ".csv"))
}

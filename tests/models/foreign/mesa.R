# Fits faux.mesa.high, and saves the observed counts and simulated means of a long ergm::gof.
library(ergm)
data(faux.mesa.high)

fit <- ergm(
  faux.mesa.high ~ edges + nodematch("Grade") + nodematch("Race") + nodematch("Sex") +
    gwesp(0.25, fixed = TRUE),
  eval.loglik = FALSE,
  control = control.ergm( # from near the estimate, so that two short rounds are enough
    seed = 1, init = c(-6.7, 2, 0.3, 0.54, 1.44), MCMLE.termination = "Hummel",
    MCMC.effectiveSize = NULL, MCMC.samplesize = 200, MCMC.interval = 5000
  )
)
saveRDS(fit, "mesa.rds")

result <- gof(
  fit, GOF = ~ degree + espartners + distance - model,
  control = control.gof.ergm(seed = 1, nsim = 50, MCMC.burnin = 2e5, MCMC.interval = 2.5e4)
)
for (part in c("deg", "espart", "dist")) {
  draws <- result[[paste0("sim.", part)]]
  table <- data.frame(result[[paste0("obs.", part)]], colMeans(draws), apply(draws, 2, sd))
  write.table(table, paste0(part, ".txt"), row.names = FALSE, col.names = FALSE)
}

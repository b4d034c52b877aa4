# Valued fits, with ergm's own answers about them.
suppressMessages(library(ergm.count))
set.seed(1)
data(zach)
save_fit <- function(name, formula, ..., init = NULL) {
  control <- control.ergm(MCMC.samplesize = 300, MCMC.interval = 1000, MCMLE.termination = "Hummel",
                          MCMLE.effectiveSize = NULL, init = init)
  fit <- suppressWarnings(suppressMessages(
    ergm(formula, response = "contexts", ..., control = control, eval.loglik = FALSE)
  ))
  saveRDS(fit, paste0(name, ".rds"))
  drawn <- suppressMessages(simulate(
    fit, nsim = 200, output = "stats", control = control.simulate.ergm(MCMC.interval = 3000)
  ))
  write.csv(drawn, paste0(name, ".csv"), row.names = FALSE)
}
save_fit("poisson", zach ~ sum + nonzero + nodematch("club"), reference = ~Poisson)
hidden <- zach
set.edge.attribute(hidden, "contexts", NA, get.edgeIDs(hidden, 1, 2))
hidden[5, 30] <- NA
save_fit("missing", hidden ~ sum, reference = ~Binomial(7), init = qlogis(227 / 559 / 7))
writeLines(as.character(as.matrix(zach, attrname = "contexts")), "contexts.txt")

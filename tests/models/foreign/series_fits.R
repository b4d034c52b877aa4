# Saves NAME.rds for fits of tergm and ergm.multi, and those packages' own answers as NAME.csv.
library(tergm)
library(ergm.multi)
data(samplk)
data(Goeyvaerts)
set.seed(1)

keep <- function(name, fit) {
  saveRDS(fit, paste0(name, ".rds"))
  invisible(fit)
}
record <- function(name, table) write.csv(table, paste0(name, ".csv"), row.names = FALSE)
quick <- control.ergm(seed = 1, MCMLE.termination = "Hummel", MCMC.effectiveSize = NULL)
over_time <- function(formula, ...) {
  control <- control.tergm(CMLE.ergm = quick, ...)
  tergm(formula, estimate = "CMLE", eval.loglik = FALSE, control = control)
}

monks <- list(samplk1, samplk2, samplk3)
keep("memory", over_time(monks ~ Form(~ edges + nodematch("group")) + Diss(~edges)))
keep("mutual", over_time(monks ~ Form(~ edges + mutual) + Persist(~edges)))
counts <- summary(NetSeries(monks) ~ Form(~edges) + Persist(~edges) + Change(~edges) +
  Cross(~ edges + mutual))
record("monks", data.frame(as.list(setNames(counts, c("either", "kept", "changed", "edges", "mutual")))))
gappy <- monks
gappy[[2]][1, -1] <- NA
gappy[[2]][-1, 1] <- NA
keep("gappy", over_time(gappy ~ Form(~edges) + Persist(~edges), CMLE.NA.impute = "previous"))
keep("egmme", structure(list(), class = c("tergm_EGMME", "tergm", "ergm")))

homes <- Networks(Goeyvaerts[1:40])
keep("sizes", ergm(homes ~ N(~edges, ~n) + N(~ nodematch("gender"))))
fit <- keep("homes", ergm(homes ~ N(~ edges + triangle), control = quick, eval.loglik = FALSE))
spaced <- control.gofN.ergm(nsim = 400, simulate = control.simulate.ergm(MCMC.interval = 5000))
each <- gofN(fit, ~ edges + triangle, control = spaced)
record("homes", data.frame(edges = each$edges$observed, triangles = each$triangle$observed, fitted = each$edges$fitted))

club <- function(size, people, events) {
  add.edges(network.initialize(size, directed = FALSE, bipartite = 2), people, events)
}
clubs <- Networks(club(5, c(1, 1, 2), c(3, 4, 4)), club(4, c(1, 2), c(4, 3)))
keep("clubs", ergm(clubs ~ N(~edges)))
keep("layers", ergm(Layer(samplk1, samplk2) ~ L(~edges, ~`1`)))

# Saves NAME.rds for each fit that the tests read, and ergm's own answers as NAME.PART.csv.
library(ergm)
data(sampson)
data(florentine)
data(faux.mesa.high)
set.seed(1)

keep <- function(name, fit) {
  saveRDS(fit, paste0(name, ".rds"))
  invisible(fit)
}
record <- function(name, part, table) {
  write.csv(table, paste(name, part, "csv", sep = "."), row.names = FALSE)
}
record_pairs <- function(name, fit) {
  table <- predict(fit$formula, eta = ergm.eta(coef(fit), fit$etamap), basis = fit$network)
  nodes <- network.vertex.names(fit$network)
  record(name, "pairs", data.frame(tail = nodes[table$tail], head = nodes[table$head], p = table$p))
}
quick <- control.ergm(seed = 1, MCMLE.termination = "Hummel", MCMC.effectiveSize = NULL)
hidden <- cbind(c(1, 2, 3, 5, 8, 9, 12, 17), c(2, 3, 1, 4, 6, 11, 13, 18))
gappy <- samplike
gappy[hidden] <- NA

mutual <- ergm(samplike ~ edges + mutual + nodematch("group"), control = quick)
record_pairs("mutual", keep("mutual", mutual))
record("mutual", "errors", data.frame(error = summary(mutual)$coefficients[, "Std. Error"]))
keep("gappy", ergm(gappy ~ edges + mutual, control = quick, eval.loglik = FALSE))
record_pairs("curved", keep("curved", ergm(samplike ~ edges + gwesp(0.5), estimate = "MPLE")))
keep("outdegrees", ergm(
  samplike ~ mutual,
  constraints = ~odegrees, control = quick, eval.loglik = FALSE
))
keep("senders", ergm(
  samplike ~ edges + sender + mutual + nodeifactor("vertex.names", levels = 2),
  estimate = "MPLE"
))

keep("edges", ergm(flomarriage ~ edges))
keep("mixing", ergm(samplike ~ edges + nodemix("group")))
keep("two_levels", ergm(
  samplike ~ edges + nodematch("cloisterville") + nodeifactor("cloisterville") +
    nodeofactor("cloisterville")
))
keep("sociality", ergm(flomarriage ~ sociality(nodes = TRUE)))
flomarriage %n% "business" <- as.matrix(flobusiness)
covariates <- ergm(flomarriage ~ edges + nodecov("wealth") + edgecov("business"))
record_pairs("covariates", keep("covariates", covariates))
model <- ~ edges + nodematch("group") + offset(nodeicov("cloisterville"))
keep("offset", ergm(model, basis = samplike, offset.coef = 0.7))
training <- ergm(model, basis = gappy, offset.coef = 0.7)
training$network <- samplike
record_pairs("offset_training", training)
record("offset", "hidden", matrix(network.vertex.names(samplike)[hidden], ncol = 2))

events <- matrix(c(1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0), 3, byrow = TRUE)
dimnames(events) <- list(c("zoë", "a'b\")", "100000"), c("w", "x", "y", "z"))
keep("bipartite", ergm(network(events, bipartite = 3, directed = FALSE) ~ edges))

# The classic degenerate model.
keep("runaway", ergm(faux.mesa.high ~ edges + triangle, estimate = "MPLE"))

# Every statistic that gofreport's own chain knows, with coefficients that keep the network sparse.
keep_terms <- function(name, formula, ...) {
  control <- control.ergm(MPLE.check = FALSE, MPLE.nonident = "warning", MPLE.nonvar = "warning", drop = FALSE)
  fit <- suppressWarnings(ergm(formula, estimate = "MPLE", eval.loglik = FALSE, control = control, ...))
  fit$coefficients[] <- ifelse(grepl("decay", names(coef(fit))), 0.5, -0.02)
  keep(name, fit)
}
keep_terms("undirected_terms", flomarriage ~ edges + gwesp(1 / 3, fixed = TRUE) +
  gwdsp(0.5, fixed = TRUE) + gwnsp(0, fixed = TRUE) + gwdegree(2, fixed = TRUE) + esp(0:1) + dsp(1) +
  nsp(2) + degree(1:2) + kstar(2:3) + triangle + isolates + concurrent + twopath + degree1.5 +
  transitiveties + cycle(3:4))
keep_terms("directed_terms", samplike ~ edges + gwesp(0.25, fixed = TRUE) +
  gwesp(0.5, fixed = TRUE, type = "ITP") + gwdsp(0.5, fixed = TRUE) + dsp(1, type = "ITP") +
  gwnsp(0.5, fixed = TRUE) + gwidegree(0.5, fixed = TRUE) + gwodegree(0.5, fixed = TRUE) + esp(1) +
  idegree(2) + odegree(4) + istar(2) + ostar(3) + triangle + ttriple + ctriple + twopath + m2star +
  idegree1.5 + transitiveties + cyclicalties + mutual + asymmetric)
sides <- network(matrix(rbinom(80, 1, 0.25), 10), bipartite = 10, directed = FALSE)
keep_terms("bipartite_terms", sides ~ edges + gwb1degree(0.5, fixed = TRUE) +
  gwb2degree(0.5, fixed = TRUE) + gwb1dsp(0.5, fixed = TRUE) + gwb2dsp(0.25, fixed = TRUE) +
  b1star(2) + b2star(3) + b1degree(2) + b2degree(1) + b1dsp(1) + b1concurrent + b2concurrent +
  isolates + cycle(4))
keep("bounded", ergm(
  samplike ~ edges + mutual,
  constraints = ~ bd(maxout = 6, minin = 2), control = quick, eval.loglik = FALSE
))

keep("assigning", ergm(flomarriage ~ edges + degree(assign("left", 1, globalenv())), estimate = "MPLE"))
business <- as.matrix(flobusiness)
keep("global", ergm(flomarriage ~ edges + edgecov(business)))
keep("targets", ergm(flomarriage ~ edges, target.stats = 30))
keep("table", data.frame(a = 1))

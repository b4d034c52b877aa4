# Saves two networks, and ergm's estimates and criteria for models of each.
library(ergm)
data(faux.mesa.high)
data(faux.dixon.high)
set.seed(1)

save_all <- function(kind, network, by_node) {
  nodes <- data.frame(name = seq_len(network.size(network)))
  for (key in c("grade", "race", "sex")) {
    nodes[[key]] <- network %v% grep(key, list.vertex.attributes(network), TRUE, value = TRUE)
    network %v% key <- nodes[[key]]
  }
  size <- network.size(network)
  nodes$wealth <- rlnorm(size)
  network %v% "wealth" <- nodes$wealth
  cost <- matrix(rexp(size^2), size) + 1 - as.matrix(network) / 2
  if (!is.directed(network)) cost <- cost + t(cost)
  pairs <- data.frame(source = c(row(cost)), target = c(col(cost)), cost = c(cost))
  write.csv(pairs, paste0(kind, "-pairs.csv"), row.names = FALSE)
  network %n% "cost" <- cost
  network %n% "log(cost)" <- log(cost)
  write.csv(nodes, paste0(kind, "-nodes.csv"), row.names = FALSE)
  edges <- as.edgelist(network)
  edges <- data.frame(source = edges[, 1], target = edges[, 2])
  write.csv(edges, paste0(kind, ".csv"), row.names = FALSE)
  models <- list(
    er = ~edges,
    logit = ~ edges + nodematch("grade") + nodematch("race") + nodefactor("sex") + absdiff("grade"),
    sbm = ~ edges + nodemix("sex"),
    beta = by_node,
    covariates = ~ edges + absdiff("wealth") + nodecov("wealth") + edgecov("log(cost)"),
    nodes = update(by_node, ~ . + nodematch("grade") + edgecov("cost"))
  )
  if (is.directed(network)) {
    models$mutual <- ~ edges + nodematch("grade") + nodecov("wealth") + edgecov("cost") + mutual
  }
  values <- sapply(models, function(model) {
    exact <- !"mutual" %in% all.vars(model)
    fit <- ergm(model, basis = network, eval.loglik = exact)
    criteria <- if (exact) c(log_likelihood = logLik(fit), aic = AIC(fit), bic = BIC(fit))
    c(coef(fit), error = sqrt(diag(vcov(fit))), criteria)
  })
  write.csv(data.frame(unlist(values)), paste0(kind, "-ergm.csv"))
}

# The beta model's maximum exists only where every node sends and receives.
core <- function(network) {
  repeat {
    links <- as.matrix(network)
    inside <- which(rowSums(links) > 0 & colSums(links) > 0)
    if (length(inside) == network.size(network)) return(network)
    network <- get.inducedSubgraph(network, inside)
  }
}

save_all("undirected", core(get.inducedSubgraph(faux.mesa.high, 1:120)), ~ edges + sociality)
save_all("directed", core(get.inducedSubgraph(faux.dixon.high, 1:100)), ~ edges + sender + receiver)

# Each line of input names one of `tasks` below, to be done on the fit.rds and the NAME.given files
# of this folder. Nodes are numbered from 0 in those and in the answers. See ../rscript.py.
#
# Nothing here is global, since a formula would take a global for the user's variable of that name.
local({
  given <- function(name) {
    path <- paste0(name, ".given")
    readBin(path, "double", file.size(path) / 8)
  }

  given_pairs <- function(name) matrix(given(name), ncol = 2, byrow = TRUE) + 1

  # Appends, so that a long answer need not be held in memory.
  answer <- function(...) {
    values <- list(...)
    for (name in names(values)) {
      value <- as.vector(values[[name]])
      suffix <- if (is.character(value)) "text" else if (is.double(value)) "doubles" else "integers"
      out <- file(paste(name, suffix, sep = "."), "ab")
      if (is.character(value)) value <- enc2utf8(value)
      writeBin(if (is.logical(value)) as.integer(value) else value, out, useBytes = TRUE)
      close(out)
    }
  }

  flat_pairs <- function(pairs) {
    as.integer(rbind(pairs[, 1, drop = TRUE], pairs[, 2, drop = TRUE])) - 1L
  }

  as_text <- function(values) {
    text <- if (is.numeric(values)) sprintf("%.15g", as.double(values)) else as.character(values)
    replace(text, is.na(values), "")
  }

  refuse_if <- function(condition, ...) if (isTRUE(condition)) stop(..., call. = FALSE)

  # Of ergm.multi or tergm, which lay the networks side by side as the blocks of one.
  is_series <- function(network) inherits(network, "combined_networks")

  packages <- function(fit) {
    network <- fit$network
    c("ergm", "ergm.multi"[is_series(network)], "tergm"[inherits(network, "tergm_NetSeries")])
  }

  blocks <- function(network) {
    ids <- network %v% (network %n% ".blockID.vattr")
    match(ids, sort(unique(ids)))
  }

  pair_count <- function(network) {
    if (!is_series(network)) return(network.dyadcount(network, na.omit = FALSE))
    sum(tabulate(blocks(network))^2) / (2 - is.directed(network))
  }

  load_fit <- function() {
    refuse_if(
      !requireNamespace("ergm", quietly = TRUE) || packageVersion("ergm") < "4.6",
      "It needs the package ergm, version 4.6 or later: run install.packages('ergm') in R."
    )
    library(ergm)
    fit <- tryCatch(readRDS("fit.rds"), error = function(error) {
      stop("The file was not written by saveRDS(fit, 'fit.rds'): ", conditionMessage(error))
    })
    elsewhere <- " Simulate networks from it in R, and check them with --model replicates:FOLDER."
    refuse_if(
      inherits(fit, "tergm_EGMME"),
      "It was fitted by EGMME to the long-run statistics of one network, so it has no waves to be ",
      "checked against. Fit it to the waves with estimate = \"CMLE\"."
    )
    if (inherits(fit, "tergm_CMLE")) {
      class(fit) <- "ergm"
      fit$estimate <- sub("^C", "", fit$estimate)
    }
    refuse_if(
      !identical(class(fit), "ergm"),
      "The file holds an object of class ", class(fit)[1], ", not a plain ergm fit.", elsewhere
    )
    if (is.valued(fit)) {
      refuse_if(
        !require("ergm.count", quietly = TRUE),
        "A valued fit needs the package ergm.count: run install.packages('ergm.count') in R."
      )
    }
    refuse_if(has.loops(fit$network), "Its network allows loops. Refit it with loops = FALSE.")
    if (is_series(fit$network)) {
      refuse_if(
        is.valued(fit) || !list(fit$network %n% ".blockID.vattr") %in% c(".NetworkID", ".TimeID"),
        "It models layers, or the values of several networks.", elsewhere
      )
    }
    for (package in packages(fit)) {
      refuse_if(
        !require(package, character.only = TRUE, quietly = TRUE),
        "It needs the package ", package, ": run install.packages('", package, "') in R."
      )
    }
    refuse_if(
      !is.null(fit$target.stats),
      "It was fitted to target statistics, so its network is synthetic.", elsewhere
    )
    fit$coefficients[is.na(fit$coefficients)] <- 0 # of terms that others make redundant
    fit
  }

  # The chain's start, with the fit's own constraints, proposals and term options.
  prepare <- function(fit, ...) {
    simulate(fit, basis = fit$network, return.args = "ergm_state", ...)
  }

  with_edges <- function(network, edges, missing = NULL) {
    network <- delete.edges(network.copy(network), valid.eids(network))
    network[edges] <- 1
    if (length(missing)) network[missing] <- NA
    network
  }

  # One row a pair: tail, head, and the change in each statistic. No pair may be missing.
  changes <- function(fit, network) {
    control <- control.ergm(term.options = fit$control$term.options)
    ergmMPLE(fit$formula, basis = network, output = "dyadlist", control = control)$predictor
  }

  answer_network <- function(network) {
    response <- network %ergmlhs% "response"
    if (!is.null(response)) {
      values <- as.edgelist(network, attrname = response)[, 3]
      answer(response = as.character(response), edge_values = as.double(values))
    }
    keys <- setdiff(list.vertex.attributes(network), c("na", "vertex.names"))
    columns <- lapply(keys, function(key) get.vertex.attribute(network, key, unlist = FALSE))
    single <- vapply(columns, function(column) all(lengths(column) == 1), TRUE)
    answer(
      names = as_text(network.vertex.names(network)),
      size = as.integer(network.size(network)),
      directed = is.directed(network),
      rows = as.integer(if (is.bipartite(network)) network %n% "bipartite"),
      attributes = keys[single],
      values = as.character(unlist(lapply(columns[single], function(x) as_text(unlist(x))))),
      edges = flat_pairs(as.edgelist(network)),
      missing = flat_pairs(as.edgelist(is.na(network)))
    )
  }

  answer_series <- function(network) {
    numbers <- blocks(network)
    labels <- (network %v% (network %n% ".blockName.vattr"))[match(sort(unique(numbers)), numbers)]
    if (inherits(network, "tergm_NetSeries")) {
      about <- (network %n% ".subnetattr")$.TimeID
      labels <- c(about$.Time[[1]] - about$.TimeDelta[[1]], labels)
      answer(first_wave = flat_pairs(as.edgelist(about$.PrevNets[[1]][[1]])))
    }
    answer(blocks = numbers - 1L, block_labels = as_text(labels))
  }

  # The network's attributes that edgecov could take.
  answer_matrices <- function(network) {
    answer(matrices = character())
    for (key in list.network.attributes(network)) {
      value <- network %n% key
      if (is.network(value)) value <- as.matrix(value)
      if (is.matrix(value) && mode(value) %in% c("numeric", "logical")) {
        answer(matrices = key, matrix_shapes = dim(value), matrix_cells = as.double(t(value)))
      }
    }
  }

  # The right side of a formula as text, cut at each outermost plus sign.
  summands <- function(x) {
    if (inherits(x, "formula")) x <- x[[length(x)]]
    is_sum <- is.call(x) && identical(x[[1]], quote(`+`)) && length(x) == 3
    if (is_sum) c(summands(x[[2]]), summands(x[[3]])) else gsub(" +", " ", deparse1(x))
  }

  # Those of the call, and those that the network brings.
  as_constraints <- function(fit) {
    given <- lapply(c(fit$constraints, fit$network %ergmlhs% "constraints"), summands)
    of_blocks <- c('blockdiag(".NetworkID")', 'blockdiag(".TimeID")', 'discord(".PrevNet")')
    terms <- setdiff(as.character(unlist(given)), c(".", of_blocks))
    paste0(ifelse(seq_along(terms) == 1, "~", ""), terms)
  }

  answer_model <- function(fit, model) {
    widths <- nparam(model, byterm = TRUE)
    terms <- model$terms[widths > 0]
    calls <- vapply(terms, function(x) deparse1(x$call, nlines = 20), "")
    # tergm rewrites its operators as those of ergm.multi.
    as_written <- is_series(fit$network) && length(summands(fit$formula)) == length(calls)
    answer(
      calls = if (as_written) summands(fit$formula) else calls,
      widths = as.integer(widths[widths > 0]),
      independent = vapply(terms, function(x) isFALSE(x$dependence) && is.null(x$map), TRUE),
      written = summands(fit$formula),
      written_constraints = as_constraints(fit),
      reference = paste0("~", summands(fit$reference)),
      labels = names(coef(fit)),
      coefficients = as.double(coef(fit)),
      standard_errors = tryCatch(
        as.double(suppressWarnings(sqrt(diag(vcov(fit))))),
        error = function(e) rep(NaN, length(coef(fit)))
      ),
      statistic_names = param_names(model, canonical = TRUE),
      weights = as.double(ergm.eta(coef(fit), fit$etamap)),
      gradient = as.double(ergm.etagrad(coef(fit), fit$etamap)),
      method = if (isTRUE(fit$MPLE_is_MLE)) "MLE" else fit$estimate,
      converged = !isTRUE(fit$failure),
      log_likelihood = as.double(fit$mle.lik),
      likelihood_variance = as.double(attr(fit$mle.lik, "vcov")),
      parameters = as.integer(nparam(fit, offset = FALSE)),
      observations = as.double(attr(fit$mle.lik, "nobs"))
    )
    if (!is.null(fit$sample)) {
      answer(sample = as.double(t(fit$sample[[1]])), interval = as.double(coda::thin(fit$sample)))
    }
  }

  read <- function(fit) {
    cure <- paste(
      "A fit does not keep the global variables that its formula names, so one may be lost, or",
      "changed, as in a loop. Write their values into the formula, or keep a matrix in the",
      "network, as in net %n% 'M' <- M and edgecov('M'), and refit."
    )
    state <- tryCatch(prepare(fit)$object, error = function(error) {
      stop(conditionMessage(error), "\n", cure)
    })
    network <- fit$network
    observed <- summary(state$model, network)
    refuse_if(
      !identical(param_names(state$model), names(coef(fit))) ||
        !is.null(fit$nw.stats) && !network.naedgecount(network) &&
          !isTRUE(all.equal(unname(observed), unname(fit$nw.stats))),
      "Its formula no longer gives the statistics that were fitted. Use the version of ergm and ",
      "the locale that made it. ", cure
    )
    observing <- c(all.vars(fit$obs.constraints), all.vars(network %ergmlhs% "obs.constraints"))
    refuse_if(
      !all(observing %in% c(".", "observed")) || fit$info$obs && !network.naedgecount(network),
      "It has obs.constraints. Mark the unobserved pairs NA in the network instead, and refit."
    )
    # Hints to the sampler are listed with the constraints, at a finite priority.
    binding <- Filter(function(x) !any(is.finite(x$priority)), state$proposal$arguments$constraints)
    if (is_series(network)) {
      binding <- binding[-match("blockdiag", names(binding))]
      answer_series(network)
    }
    joint <- names(Filter(function(x) !isFALSE(x$dependence), binding))
    answer_network(network)
    answer_matrices(network)
    answer_model(fit, state$model)
    answer(
      packages = packages(fit),
      versions = c(format(getRversion()), vapply(packages(fit), function(x) format(packageVersion(x)), "")),
      observed = as.double(observed),
      constraints = as.character(setdiff(names(binding), ".attributes")),
      joint_constraints = as.character(joint)
    )
    entries <- pair_count(network) * (length(observed) + 2)
    if (!is.valued(fit) && entries <= given("limit")) {
      table <- changes(fit, with_edges(network, as.edgelist(network)))
      table[, 1:2] <- table[, 1:2] - 1
      answer(changes = as.double(t(table)))
      if (length(setdiff(names(binding), c(".attributes", joint)))) {
        free <- as.rlebdm(state$proposal$arguments$constraints)
        answer(free = flat_pairs(as.edgelist(free, prototype = network)))
      }
    }
  }

  # A function that moves the chain on by some proposals, and returns its state.
  walker <- function(fit, ...) {
    start <- prepare(fit, ...)
    state <- start$object
    settings <- list(MCMC.samplesize = 1, MCMC.interval = 1, MCMC.maxedges = Inf, parallel = 0)
    control <- modifyList(start$control, settings)
    control["MCMC.effectiveSize"] <- list(NULL)
    function(steps) {
      control$MCMC.burnin <- steps
      state <<- ergm_MCMC_sample(state, control, theta = coef(fit))$networks[[1]]
    }
  }

  # Each stride is a number of proposals. A chain that passes `most_edges` stops there.
  simulate_chain <- function(fit) {
    walk <- walker(fit)
    key <- function(pairs) pairs[, 1, drop = TRUE] * 2^26 + pairs[, 2, drop = TRUE]
    missing <- key(as.edgelist(is.na(fit$network)))
    for (stride in given("strides")) {
      state <- walk(stride)
      edges <- as.edgelist(state)
      seen <- edges[!key(edges) %in% missing, ]
      answer(
        edges = flat_pairs(seen),
        counts = nrow(seen),
        statistics = as.double(summary(update(state, el = seen)))
      )
      if (is.valued(fit)) answer(edge_values = as.double(seen[[3]]))
      if (nrow(edges) > given("most_edges")) break
    }
  }

  # It starts afresh: the fitted coefficients have seen what this network leaves out.
  fit_again <- function(fit, network, ...) {
    offsets <- coef(fit)[startsWith(names(coef(fit)), "offset(")]
    fit <- suppressMessages(ergm(
      fit$formula,
      basis = network, constraints = fit$constraints,
      estimate = fit$estimate, eval.loglik = FALSE,
      offset.coef = if (length(offsets)) offsets,
      control = control.ergm(term.options = fit$control$term.options, ...)
    ))
    fit$coefficients[is.na(fit$coefficients)] <- 0
    fit
  }

  # Simulates the whole network with the coefficients of a fit to some of its nodes.
  project <- function(fit) {
    kept <- given("kept") == 1
    is_row <- seq_along(kept) <= max(fit$network %n% "bipartite", 0)
    cut <- function(x) {
      if (is.network(x) && network.size(x) == length(kept)) {
        x <- get.inducedSubgraph(x, which(kept))
        for (key in list.network.attributes(x)) x %n% key <- cut(x %n% key)
      } else if (is.matrix(x) && all(dim(x) == length(kept))) {
        x <- x[kept, kept]
      } else if (is.matrix(x) && all(dim(x) == c(sum(is_row), sum(!is_row)))) {
        x <- x[kept[is_row], kept[!is_row]]
      }
      x
    }
    part <- fit
    saved <- environment(fit$formula)
    environment(part$formula) <- list2env(lapply(as.list(saved), cut), parent = saved)
    again <- coef(fit_again(part, cut(fit$network), MCMLE.maxit = 20))
    refuse_if(!identical(names(again), names(coef(fit))), "A half lacks a level of an attribute.")
    fit$coefficients <- again
    simulate_chain(fit)
  }

  # Each pair's probability given the others, averaged over draws of the missing pairs.
  predict_pairs <- function(fit, refit = FALSE) {
    network <- with_edges(fit$network, given_pairs("edges"), given_pairs("missing"))
    if (refit) {
      fit <- fit_again(fit, network)
    }
    fit$network <- network
    walk <- walker(fit, constraints = ~observed)
    weights <- pmin(pmax(ergm.eta(coef(fit), fit$etamap), -1e10), 1e10)
    strides <- given("strides")
    walk(strides[1])
    total <- 0
    for (stride in strides[-1]) {
      table <- changes(fit, with_edges(network, as.matrix(as.edgelist(walk(stride))[, 1:2])))
      total <- total + plogis(table[, -(1:2), drop = FALSE] %*% weights)
    }
    answer(pairs = flat_pairs(table), probabilities = as.double(total / length(strides[-1])))
  }

  tasks <- list(
    read = read,
    simulate = simulate_chain,
    predict = predict_pairs,
    project = project,
    refit = function(fit) predict_pairs(fit, refit = TRUE)
  )

  # Python may be killed before it can remove the folder.
  folder <- getwd()
  if (startsWith(basename(folder), "gofreport-")) {
    reg.finalizer(globalenv(), function(...) unlink(folder, recursive = TRUE), onexit = TRUE)
  }
  quietly <- function(code) suppressWarnings(suppressMessages(code))
  quietly(require(ergm))
  surroundings <- function() list(search(), as.list(globalenv(), sorted = TRUE))
  at_first <- surroundings()
  input <- file("stdin", "r")
  while (length(task <- readLines(input, 1))) {
    tryCatch(
      quietly({
        fit <- load_fit()
        set.seed(given("seed"), "Mersenne-Twister", "Inversion", "Rejection")
        tasks[[task]](fit)
      }),
      error = function(error) {
        message(conditionMessage(error))
        quit(status = 1)
      }
    )
    answer(unchanged = identical(surroundings(), at_first))
    cat("\nThe task is done.\n")
    flush(stdout())
  }
})

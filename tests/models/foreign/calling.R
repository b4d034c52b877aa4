# Calls gofreport() as an author would, and stops at the first answer that is wrong.
suppressMessages(library(ergm))
source(pipe("gofreport r"))
data(florentine)
business <- as.matrix(flobusiness)
unit <- 100
scaled <- function(values) values / unit
trade <- suppressMessages(ergm(flomarriage ~ edges + edgecov(business) + nodecov(~ scaled(wealth))))
plain <- suppressMessages(ergm(flomarriage ~ edges))
fits <- list(trade = trade)
title <- "--it's $(touch x) & `more`"

results <- gofreport(
  fits$trade, list(`no terms` = plain), "beta",
  file = c("a b.html", "a.json"), keep = "fits", replicates = 19, statistics = c("degree", "edges"),
  cv = "none", spectral_fit = FALSE, drawing = FALSE, jobs = 1, title = title
)
stopifnot(
  identical(names(results$models), c("trade", "no terms", "beta")),
  all.equal(unlist(results$models$trade$coefficients), coef(trade), tolerance = 1e-5),
  results$models$trade$formula == "edges + edgecov(business) + nodecov(~scaled(wealth))",
  identical(results$audit$settings$statistics, c("degree", "edges")),
  results$presentation$title == title,
  !file.exists("x"),
  is.na(Sys.getenv("PYTHONIOENCODING", NA))
)

said <- function(...) tryCatch(gofreport(..., file = NULL), error = conditionMessage)
stopifnot(grepl("is a lm, not an ergm fit", said(lm(dist ~ speed, cars))))
stopifnot(grepl("^No such option.*'replicates'", said(plain, replicate = 5)))
stopifnot(grepl('file = "a.pdf"', said(plain, "a.pdf")))
business <- 1 - business
stopifnot(grepl("no longer gives the statistics", said(trade)))

# Checks fitted models with gofreport, writes the report, and returns its results as a list.
#
#   source(pipe("gofreport r"))
#   results <- gofreport(fit1, fit2, file = "fit.pdf", replicates = 199)
#
# ...      Fits from ergm, tergm or ergm.multi, alone or in a list, and specs such as "beta".
#          Any other named argument is an option of `gofreport check`, with _ for -.
# file     The reports to write, as .pdf, .html or .json. NULL writes none.
# network  A file or a network object, where no fit carries the network.
# keep     A folder for the saved fits, which `gofreport verify` needs. They hold the data.
gofreport <- function(..., file = "gofreport.pdf", network = NULL, keep = NULL) {
  refuse <- function(...) stop(..., call. = FALSE)
  is_fit <- function(x) inherits(x, "ergm")
  is_fits <- function(x) is.list(x) && !is.object(x) && length(x) && all(vapply(x, is_fit, TRUE))
  names_of <- function(x) if (is.null(names(x))) character(length(x)) else names(x)

  # The name in `fit`, `fits$fit` or `fits[["fit"]]`, and else NULL.
  called <- function(code) {
    if (is.name(code)) return(as.character(code))
    if (!is.call(code) || length(code) != 3) return(NULL)
    quoted <- identical(code[[1]], quote(`[[`)) && is.character(code[[3]])
    if (quoted || identical(code[[1]], quote(`$`))) as.character(code[[3]])
  }

  # saveRDS leaves out the global environment, so what the code names is copied to one of its own.
  self_contained <- function(code) {
    home <- environment(code)
    if (!(inherits(code, "formula") || is.function(code)) || is.null(home) ||
      is.function(code) && !identical(topenv(home), globalenv())) {
      return(code)
    }
    if (any(vapply(copying, identical, TRUE, code))) return(code)
    copying <<- c(copying, code)
    on.exit(copying <<- copying[-length(copying)])
    named <- all.names(if (is.function(code)) body(code) else code)
    own <- new.env(parent = globalenv())
    for (name in unique(c(named, paste0("InitErgmTerm.", named)))) {
      value <- tryCatch(get0(name, home), error = function(error) NULL)
      if (!is.null(value) && !identical(value, get0(name, baseenv()))) {
        own[[name]] <- self_contained(value)
      }
    }
    environment(code) <- own
    code
  }
  copying <- list()

  saved <- function(object, name) {
    stems <<- make.unique(c(stems, gsub("[^A-Za-z0-9_]+", "-", substr(name, 1, 40))), "-")
    path <- file.path(folder, paste0(stems[length(stems)], ".rds"))
    saveRDS(object, path)
    path
  }
  stems <- character()

  as_model <- function(fit, name) {
    for (part in names(fit)) {
      if (inherits(fit[[part]], "formula")) fit[[part]] <- self_contained(fit[[part]])
    }
    paste0("--model=", name, "=ergm:", saved(fit, name))
  }

  as_option <- function(value, name) {
    option <- gsub("[_.]", "-", name)
    if (is.null(value)) return(NULL)
    if (!is.atomic(value)) refuse("`", name, "` is a ", class(value)[1], ", not an ergm fit.")
    if (isTRUE(value)) return(paste0("--", option))
    if (isFALSE(value)) {
      negated <- c("spectral-fit", "calibration-test", "progress", "bipartite", "weighted")
      return(c("--undirected"[option == "directed"], paste0("--no-", option)[option %in% negated]))
    }
    text <- if (is.numeric(value)) format(value, scientific = FALSE, trim = TRUE) else value
    if (option == "model") text <- paste0(sub("(.)$", "\\1=", names_of(value)), text)
    if (!option %in% c("model", "author")) text <- paste(text, collapse = ",")
    paste0("--", option, "=", text)
  }

  in_terms_of_r <- function(lines) {
    lines <- sub("^Error: ", "", lines[!grepl("^(Usage: |Try 'gofreport |$)", lines)])
    options <- gregexpr("(?<=')--[a-z-]+(?=')", lines, perl = TRUE)
    as_arguments <- function(found) chartr("-", "_", substring(found, 3))
    regmatches(lines, options) <- lapply(regmatches(lines, options), as_arguments)
    lines
  }

  if (!requireNamespace("jsonlite", quietly = TRUE)) {
    refuse("gofreport() needs the package jsonlite: run install.packages('jsonlite').")
  }
  command <- getOption("gofreport.command", "gofreport")
  if (!nzchar(Sys.which(command[1]))) {
    refuse("The program ", command[1], " was not found. Set options(gofreport.command = PATH).")
  }
  scratch <- tempfile("gofreport")
  folder <- if (is.null(keep)) scratch else path.expand(keep)
  for (each in c(scratch, folder)) dir.create(each, showWarnings = FALSE, recursive = TRUE)
  on.exit(unlink(scratch, recursive = TRUE), add = TRUE)

  given <- list(...)
  written <- as.list(substitute(list(...)))[-1]
  arguments <- lapply(seq_along(given), function(place) {
    value <- given[[place]]
    name <- names_of(given)[place]
    label <- c(called(written[[place]]), paste("model", place))[1]
    if (nzchar(name)) label <- name
    if (is_fit(value)) return(as_model(value, label))
    if (is_fits(value)) {
      own <- names_of(value)
      return(Map(as_model, value, ifelse(nzchar(own), own, paste(label, seq_along(value)))))
    }
    if (!nzchar(name) && !is.character(value)) {
      refuse("`", label, "` is a ", class(value)[1], ", not an ergm fit or a spec.")
    }
    if (!nzchar(name) && any(grepl("^[^=]*[.](pdf|html)$", value, ignore.case = TRUE))) {
      refuse("Name the report's file, as in file = ", deparse(value), ".")
    }
    as_option(value, if (nzchar(name)) name else "model")
  })
  if (!is.null(network) && !is.character(network)) network <- saved(network, "network")
  answer <- file.path(scratch, "results.json")
  arguments <- c(
    command[-1], "check", "--no-progress", unlist(arguments),
    paste0("--output=", c(path.expand(as.character(file)), answer)),
    "--", path.expand(as.character(network))
  )

  # The fits are simulated by this very R, with its libraries.
  settings <- c(
    GOFREPORT_RSCRIPT = file.path(R.home("bin"), "Rscript"),
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep),
    PYTHONIOENCODING = "utf-8"
  )
  before <- Sys.getenv(names(settings), NA)
  do.call(Sys.setenv, as.list(settings))
  on.exit(Sys.unsetenv(names(before)[is.na(before)]), add = TRUE)
  if (!all(is.na(before))) on.exit(do.call(Sys.setenv, as.list(before[!is.na(before)])), add = TRUE)

  if (interactive()) message("Simulating, which may take some minutes.")
  logs <- file.path(scratch, c("verdict", "messages"))
  status <- system2(command[1], shQuote(arguments), stdout = logs[1], stderr = logs[2])
  said <- lapply(logs, readLines, encoding = "UTF-8", warn = FALSE)
  told <- said[[2]][!grepl(answer, said[[2]], fixed = TRUE)]
  if (!status %in% c(0, 3)) refuse(paste(in_terms_of_r(told), collapse = "\n"))
  writeLines(said[[1]])
  if (length(told)) message(paste(told, collapse = "\n"))
  if (status == 3) refuse("A model was rejected.")
  results <- jsonlite::read_json(
    answer,
    simplifyVector = TRUE, simplifyDataFrame = FALSE, simplifyMatrix = FALSE
  )
  names(results$models) <- vapply(results$models, function(model) model$name, "")
  invisible(results)
}

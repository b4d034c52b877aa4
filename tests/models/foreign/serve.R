# Loads ergm once. Then for each folder and script named in the input, a copy of this R runs the
# script there, and its error or an empty line is the answer.
local({
  suppressMessages(loadNamespace("ergm"))
  input <- file("stdin", "r")
  while (length(job <- readLines(input, 2))) {
    run <- function() {
      setwd(job[1])
      source(job[2], encoding = "UTF-8")
      ""
    }
    said <- parallel::mccollect(parallel::mcparallel(run(), silent = TRUE))[[1]]
    cat(if (is.null(said)) "R died." else gsub("\n", " ", said), "\n")
    flush(stdout())
  }
})

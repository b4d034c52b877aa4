#!/usr/bin/env bash
# Fit an ERGM in R, and check it with one command. Needs R with the package ergm.
set -euo pipefail

# Who likes whom among Sampson's 18 monks? The first model knows only their factions. The second
# adds that liking tends to be returned.
Rscript -e '
  suppressMessages(library(ergm))
  data(sampson)
  factions <- samplike ~ edges + nodematch("group")
  returned <- samplike ~ edges + nodematch("group") + mutual
  saveRDS(suppressMessages(ergm(factions)), "factions.rds")
  saveRDS(suppressMessages(ergm(returned, control = control.ergm(seed = 1))), "returned.rds")
'

# The network comes from the fits. The report shows what neither model explains: a few monks are
# liked by very many. Add -o monks.pdf for a supplement.
gofreport check --model ergm:factions.rds --model ergm:returned.rds -n 199 -o monks.html

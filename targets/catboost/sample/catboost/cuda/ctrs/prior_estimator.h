#pragma once

#include <catboost/private/libs/ctr_description/prior.h>

// Of the priors (1, 3), (2, 2) and (3, 1), the one under which these counts are likeliest.
TPrior EstimatePrior(int ones, int zeros);

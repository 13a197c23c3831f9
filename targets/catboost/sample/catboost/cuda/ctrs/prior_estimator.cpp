#include "prior_estimator.h"

#include <contrib/libs/gamma_function_apache_math_port/log_beta.h>

TPrior EstimatePrior(int ones, int zeros) {
    auto likelihood = [&](TPrior p) { return LogBeta(p.Alpha + ones, p.Beta + zeros) - LogBeta(p.Alpha, p.Beta); };
    TPrior best{1, 3};
    for (TPrior other{2, 2}; other.Beta > 0; ++other.Alpha, --other.Beta) {
        if (likelihood(other) > likelihood(best)) best = other;
    }
    return best;
}

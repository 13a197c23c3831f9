#include <catboost/cuda/ctrs/ctr.h>
#include <catboost/cuda/ctrs/ctr_bins_builder.h>
#include <catboost/cuda/ctrs/ctr_calcers.h>
#include <catboost/cuda/ctrs/prior_estimator.h>
#include <catboost/cuda/cuda_util/device.h>
#include <catboost/libs/helpers/check.h>
#include <util/generic/ymath.h>

#include <cstdio>

int main() {
    Check(CtrCalcer() != nullptr, "the kernel is registered");
    const float prior = EstimatePrior(200, 800).Mean();
    Check(FuzzyEquals(prior, 0.25), "the prior");
    if (!HasDevice()) {
        std::puts("no GPU: the kernel was not run");
        return 77;
    }

    const int size = 1000;
    int bins[size];
    float targets[size], expected[size], ctrs[size] = {};
    BuildBins(bins, size, 17);
    for (int row = 0; row < size; ++row) targets[row] = row % 5 == 0;
    ComputeCtrsOnHost(bins, targets, size, prior, expected);
    const char* error = CtrCalcer()(bins, targets, size, prior, ctrs);
    if (error) std::puts(error);
    bool same = !error;
    for (int row = 0; row < size; ++row) same = same && FuzzyEquals(ctrs[row], expected[row]);
    Check(same, "1000 ctrs on the GPU");
}

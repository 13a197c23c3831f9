#pragma once

// A beta distribution.
struct TPrior {
    float Alpha, Beta;
    float Mean() const;
};

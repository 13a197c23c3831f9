#include "prior.h"

float TPrior::Mean() const { return Alpha / (Alpha + Beta); }

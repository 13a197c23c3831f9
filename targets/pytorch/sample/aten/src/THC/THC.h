#pragma once

#include "THCGeneral.h"
#include "THCHalf.h"
#include "THCTensor.hpp"

#include "generic/THCTensorMathPointwise.h"
#include "THCGenerateAllTypes.h"

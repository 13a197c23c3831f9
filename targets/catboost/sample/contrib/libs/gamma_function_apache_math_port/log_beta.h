#pragma once

double LogBeta(double a, double b);

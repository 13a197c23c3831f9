#pragma once

bool FuzzyEquals(double a, double b);

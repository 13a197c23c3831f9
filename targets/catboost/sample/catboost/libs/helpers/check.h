#pragma once

// Reports the result, and ends the program if it is a failure.
void Check(bool ok, const char* what);

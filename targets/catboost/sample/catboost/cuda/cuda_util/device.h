#pragma once

bool HasDevice();

#pragma once

#include "harness/generator/dialect.h"

namespace kassay::generator {

Dialect host_dialect();
Dialect cuda_dialect();
Dialect triton_dialect();
Dialect tilelang_dialect();
Dialect helion_dialect();

}  // namespace kassay::generator

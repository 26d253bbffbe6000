#pragma once

#include "references/product_help.h"

namespace kassay {

Array<double> multiply_matrices(const Array<double>& a, const Array<double>& b, const ProductShape& shape,
                                ProductHelp& help);

// The same in half the time, for operands whose every product and partial sum is an f32 number.
Array<double> multiply_exact_in_f32(const Array<double>& a, const Array<double>& b, const ProductShape& shape,
                                    ProductHelp& help);

// An upper bound on |a| |b|, within a factor of 1 + k 2^-22. The host computes it in f32, which takes half the time.
// With `skip_non_finite` such elements count as zero; otherwise they make their row or column infinite.
Array<double> multiply_magnitudes(const Array<double>& a, const Array<double>& b, const ProductShape& shape,
                                  bool skip_non_finite, ProductHelp& help);

// The largest finite absolute value.
double largest_magnitude(const Array<double>& values);

}  // namespace kassay

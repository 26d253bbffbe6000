#pragma once

#include "harness/generator/builder.h"

namespace kassay::generator {

// Adds one construct on values of a dtype, with whatever operands it needs. Throws Invalid if it cannot.
using Construct = std::function<void(Builder&, DType)>;

struct Family {
  std::string name;
  std::vector<Construct> constructs;
  bool in_matrix = true;  // Each construct makes a small program by itself.
};

Family elementwise_family();
Family cast_family();
Family index_family();
Family memory_family();
Family layout_family();
Family reduction_family();
Family order_family();
Family dot_family();
Family atomic_family();
Family control_family();
Family recurrence_family();

const std::vector<Family>& all_families();

// Adds one construct, drawn by the dialect's weights, if a few tries find one that fits.
void add_random_step(Builder& builder);

// An i32 tile that is computed from its own coordinates, as addresses are.
int index_tile(Builder& builder, const Shape& shape);
// Indices from 0 to `count` - 1, from coordinates or from data.
int indices_below(Builder& builder, const Shape& shape, std::int64_t count);
// Opens a loop of at most `most_trips`, and gives its counter. With no style, it draws one.
int open_loop(Builder& builder, int most_trips, const std::string& style = "");
// A load of small numbers, whose window lies at `offset` along `axis`.
int moving_window(Builder& builder, const Type& type, int axis, int offset);

}  // namespace kassay::generator

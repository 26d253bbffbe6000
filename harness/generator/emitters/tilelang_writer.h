#pragma once

#include "harness/generator/emitters/writing.h"

namespace kassay::generator {

// TileLang. A tile is a buffer, in shared memory unless its style ends in "fragment", and a scalar is an expression.
// What a reduction or a product leaves in a fragment has a layout of its own, so it goes to shared memory at once.
// Each function is a T.Kernel of its own, and so is compiled much as it would be alone.
class TileLangWriter {
 public:
  explicit TileLangWriter(const Program& program) : program_(program) {}

  std::string write();

 private:
  // tilelang_writer.cpp: buffers, expressions and control flow.
  [[nodiscard]] std::int64_t threads() const { return number_setting(program_, "threads"); }
  [[nodiscard]] bool is_fragment(int id) const { return program_[id].style.ends_with("fragment"); }
  [[nodiscard]] bool is_inline(int id) const;
  [[nodiscard]] bool has_condition(int id) const;
  std::string allocate(const std::string& name, const Type& type, bool as_fragment);
  // An operand's buffer, or a copy of it if that is of the other kind.
  std::string staged(int id, int place, bool as_fragment);
  // Of either kind. Making one for a plain load lets a reduction drop whatever else had filled it.
  std::string buffer_of(int id, int place);
  std::string copied(int id, int place, bool as_fragment);
  [[nodiscard]] std::string element(int id, const Words& indices) const;
  [[nodiscard]] Words operands(int id, const Words& indices) const;
  [[nodiscard]] std::string expression(int id, const Words& indices) const;
  // A loop over the tile of statement `id`, in that statement's style.
  void for_each_element(int id, const std::string& line, const std::string& condition = "");
  void write_statement(int id);
  void write_loop(int id, const Words& bounds);
  void write_value(int id, const Words& indices);
  void write_rearrangement(int id, const Words& indices);

  // tilelang_memory.cpp: what goes to and from the args.
  void write_copy(int id, const std::string& from, const std::string& to);
  void write_fill(const std::string& region, const Type& type, Integer number);
  // A part of a larger buffer, of this type: its later rows if the statement's style is "slice", and else some columns.
  std::string slice_for(int id, const Type& type);
  std::string in_slice(int id, int place);
  [[nodiscard]] Words window_offsets(int id) const;
  void write_load(int id, const Words& indices);
  void write_padded_load(int id);
  void write_store(int id, const Words& indices);
  void write_store_with_tail(int id);
  void write_atomic(int id, const Words& indices);
  void write_dense_atomic(int id, const Words& indices);

  // tilelang_folds.cpp: reductions, scans and products.
  [[nodiscard]] bool accumulates_in_place(int id) const;
  // The fragment in which a reduction or a product left its result. Empty for any other statement.
  [[nodiscard]] std::string result_fragment(int id) const;
  void write_reduction(int id);
  void write_warp_reduction(int id, const std::string& name);
  void write_scan(int id);
  void write_product(int id);
  std::string factor(int id, int place, Words& options);

  const Program& program_;
  Lines buffers_{4, 3};  // These three are of the function that is being written.
  Lines lines_{4, 3};
  std::int64_t shared_bytes_ = 0;
  bool swizzles_ = false;
};

std::string tilelang_number(Integer number, DType dtype);
// "name[0:4, 8:8 + 16]". `starts` has one for each axis.
std::string tilelang_slice(const std::string& name, const Words& starts, const Shape& shape);

}  // namespace kassay::generator

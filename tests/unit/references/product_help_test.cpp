#include "references/product_help.h"

#include "references/matrix.h"
#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

// Multiplies on the host, and then does `spoil` to the product.
class FakeHelper : public ProductHelper {
 public:
  explicit FakeHelper(std::function<void(Array<double>&)> spoil) : spoil_(std::move(spoil)) {}

  [[nodiscard]] bool is_worthwhile(const ProductShape& /*shape*/) const override { return true; }
  Array<double> multiply(const Array<double>& a, const Array<double>& b, const ProductShape& shape) override {
    ProductHelp none;
    Array<double> c = multiply_matrices(a, b, shape, none);
    spoil_(c);
    return c;
  }

 private:
  std::function<void(Array<double>&)> spoil_;
};

Scope batched_operands() {
  Source source(3);
  const auto reals = [&](const Shape& shape) { return tensor(source.floats(element_count(shape), -2, 2), shape); };
  return {{"a", reals({2, 9, 33})}, {"b", reals({2, 33, 17})}};
}

// The product and its bound must be the host's, whatever the helper does.
ProductHelp help_with_product(const Scope& scope, const std::function<void(Array<double>&)>& spoil) {
  Context context;
  context.products.helper = std::make_shared<FakeHelper>(spoil);
  const ValuePtr helped = evaluate(Expression("a @ b"), scope, context).tensor();
  const ValuePtr alone = value_of("a @ b", scope);
  for (std::int64_t i = 0; i < alone->size(); ++i) {
    if (std::isfinite(alone->reals[i])) {
      EXPECT_EQ(helped->reals[i], alone->reals[i]);
      EXPECT_NEAR(helped->error(i), alone->error(i), 1e-5 * alone->error(i));
    }
  }
  return context.products;
}

TEST(ProductHelpTest, ARightProductIsTaken) {
  const ProductHelp help = help_with_product(batched_operands(), [](Array<double>& /*c*/) {});
  EXPECT_TRUE(help.was_used);
  EXPECT_EQ(help.trouble, "");
}

TEST(ProductHelpTest, ASmallErrorInAnyElementIsSeen) {
  const Scope scope = batched_operands();
  for (std::size_t i = 0; i < std::size_t{2} * 9 * 17; ++i) {
    const ProductHelp help = help_with_product(scope, [&](Array<double>& c) { c[i] += 1e-9; });
    EXPECT_FALSE(help.was_used) << i;
    EXPECT_EQ(help.trouble, "a product there failed the host's check");
  }
}

TEST(ProductHelpTest, SoAreSwappedElementsAndNaN) {
  EXPECT_FALSE(help_with_product(batched_operands(), [](Array<double>& c) { std::swap(c[20], c[21]); }).was_used);
  EXPECT_FALSE(help_with_product(batched_operands(), [](Array<double>& c) { c.back() = kNaN; }).was_used);
}

TEST(ProductHelpTest, TheHostStandsInForAHelperThatFails) {
  const auto fail = [](Array<double>& /*c*/) { throw std::runtime_error("out of memory"); };
  EXPECT_EQ(help_with_product(batched_operands(), fail).trouble, "out of memory");
}

TEST(ProductHelpTest, AProductThatCannotBeCheckedIsNotAskedFor) {
  ProductHelp help{.helper = std::make_shared<FakeHelper>([](Array<double>& /*c*/) { FAIL(); })};
  EXPECT_FALSE(help.product({1, kInfinity}, {1, 1}, {.batch = 1, .m = 1, .k = 2, .n = 1}));
  EXPECT_EQ(help.trouble, "");
}

}  // namespace
}  // namespace kassay::tensors

// Gated linear attention, S_t = diag(exp g_t) S_(t-1) + k_t^T v_t and o_t = scale q_t S_t, and its gradients.
// Tensors are [batch, steps, heads, dim].
#include <fmt/format.h>

#include <Eigen/Core>

#include "references/operations/elementwise.h"

namespace kassay {
namespace {

using Steps = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

enum class GlaResult { kOutput, kQuery, kKey, kValue, kGate };

// One head of one sequence, a row to a step.
struct GlaHead {
  Steps q;
  Steps k;
  Steps v;
  Steps decay;     // exp g
  Steps gradient;  // Of the output.
};

Steps gla_forward(const GlaHead& head, GlaResult wanted) {
  Steps state = Steps::Zero(head.k.cols(), head.v.cols());
  Steps result(head.q.rows(), wanted == GlaResult::kOutput ? head.v.cols() : head.k.cols());
  for (Eigen::Index t = 0; t < head.q.rows(); ++t) {
    state = head.decay.row(t).asDiagonal() * state + head.k.row(t).transpose().lazyProduct(head.v.row(t));
    if (wanted == GlaResult::kOutput) {
      result.row(t) = head.q.row(t).lazyProduct(state);
    } else {
      result.row(t) = head.gradient.row(t).lazyProduct(state.transpose());
    }
  }
  return result;
}

Steps gla_backward(const GlaHead& head, GlaResult wanted) {
  Steps state_gradient = Steps::Zero(head.k.cols(), head.v.cols());
  Steps result(head.q.rows(), wanted == GlaResult::kValue ? head.v.cols() : head.k.cols());
  for (Eigen::Index t = head.q.rows() - 1; t >= 0; --t) {
    state_gradient += head.q.row(t).transpose().lazyProduct(head.gradient.row(t));
    if (wanted == GlaResult::kValue) {
      result.row(t) = head.k.row(t).lazyProduct(state_gradient);
    } else {
      result.row(t) = head.v.row(t).lazyProduct(state_gradient.transpose());
    }
    state_gradient = head.decay.row(t).asDiagonal() * state_gradient;
  }
  return result;
}

// dg_t is the sum over s >= t of q_s dq_s - k_s dk_s. A `key_sign` of +1 gives its magnitude instead.
Steps gla_head(const GlaHead& head, GlaResult wanted, double key_sign) {
  if (wanted != GlaResult::kGate) {
    return wanted <= GlaResult::kQuery ? gla_forward(head, wanted) : gla_backward(head, wanted);
  }
  Steps result = head.q.cwiseProduct(gla_forward(head, GlaResult::kQuery)) +
                 key_sign * head.k.cwiseProduct(gla_backward(head, GlaResult::kKey));
  for (Eigen::Index t = result.rows() - 2; t >= 0; --t) {
    result.row(t) += result.row(t + 1);
  }
  return result;
}

// Leaves only the terms that begin and end within one chunk.
GlaHead without_carry(GlaHead head, std::int64_t chunk) {
  for (Eigen::Index t = 0; t < head.decay.rows(); t += chunk) {
    head.decay.row(t).setZero();
  }
  return head;
}

class Gla {
 public:
  Gla(const Call& call, GlaResult wanted)
      : wanted_(wanted),
        first_option_(wanted == GlaResult::kOutput ? 4 : 5),
        q_(call.tensor(0)),
        k_(call.tensor(1)),
        v_(call.tensor(2)),
        g_(call.tensor(3)),
        gradient_(call.tensor(wanted == GlaResult::kOutput ? 2 : 4)),
        model_(call.context, {q_.get(), k_.get(), v_.get(), g_.get(), gradient_.get()}),
        chunk_(std::max<std::int64_t>(call[first_option_ + 1].integer(), 1)),
        only_state_(call[first_option_ + 2].truth()) {
    if (q_->rank() != 4 || v_->rank() != 4 || k_->shape != q_->shape || g_->shape != q_->shape ||
        gradient_->shape != v_->shape || !std::equal(q_->shape.begin(), q_->shape.end() - 1, v_->shape.begin())) {
      throw ExpressionError(
          fmt::format("gla needs q, k and g of one shape [batch, steps, heads, dim_k], and v and do of "
                      "[batch, steps, heads, dim_v], but q is {} and v is {}",
                      to_text(q_->shape), to_text(v_->shape)));
    }
    const Object& scale = call[first_option_];
    scale_ = scale.is_none() ? 1 / std::sqrt(static_cast<double>(q_->shape[3])) : scale.number();
  }

  [[nodiscard]] ValuePtr evaluate() const {
    const bool like_v = wanted_ == GlaResult::kOutput || wanted_ == GlaResult::kValue;
    Value result = model_.make_result((like_v ? v_ : q_)->shape);
    const auto evaluate_head = [&](std::int64_t head) { fill_head(result, head); };
    for_each_index(result.reals.empty() ? 0 : q_->shape[0] * q_->shape[2], evaluate_head, 1);
    return share(std::move(result));
  }

 private:
  [[nodiscard]] static std::int64_t position(const Shape& shape, std::int64_t head, Eigen::Index t, Eigen::Index d) {
    return ((head / shape[2] * shape[1] + t) * shape[2] + head % shape[2]) * shape[3] + d;
  }

  template <typename Element>
  [[nodiscard]] static Steps steps_of(const Value& x, std::int64_t head, const Element& element) {
    Steps steps(x.shape[1], x.shape[3]);
    for (Eigen::Index t = 0; t < steps.rows(); ++t) {
      for (Eigen::Index d = 0; d < steps.cols(); ++d) {
        steps(t, d) = element(bounded_at(x, position(x.shape, head, t, d)));
      }
    }
    return steps;
  }

  template <typename Element, typename Decay>
  [[nodiscard]] GlaHead head_of(std::int64_t head, const Element& element, const Decay& decay) const {
    return {steps_of(*q_, head, element), steps_of(*k_, head, element), steps_of(*v_, head, element),
            steps_of(*g_, head, decay), steps_of(*gradient_, head, element)};
  }

  // The narrowest format that an operand of a product may pass through, as its unit and its smallest number.
  [[nodiscard]] Bounded operand_rounding() const {
    const Precision& precision = model_.precision();
    Bounded rounding{precision.tf32 ? 2 * kTf32.unit() : model_.unit(), model_.tiny()};
    for (const auto& dtype : {precision.intermediate, precision.multiply}) {
      if (dtype) {
        rounding = {std::max(rounding.value, format_of(*dtype).unit()),
                    std::max(rounding.error, format_of(*dtype).smallest())};
      }
    }
    return rounding;
  }

  // Every term is a product of inputs and decays, so the same recurrence on magnitudes, each raised by its
  // error, bounds the error of the sum.
  void fill_head(Value& result, std::int64_t head) const {
    const auto value = [](Bounded x) { return x.value; };
    const auto decay = [](Bounded g) { return std::exp(g.value); };
    const Steps exact = scale_ * gla_head(head_of(head, value, decay), wanted_, -1);
    const Steps magnitude = gla_head(head_of(head, [](Bounded x) { return std::abs(x.value); }, decay), wanted_, 1);

    // Chunked kernels take differences of the gate's running sum over a chunk.
    const auto chunk = static_cast<double>(std::min(chunk_, q_->shape[1]));
    const double gate_sum = chunk * steps_of(*g_, head, [](Bounded g) { return g.reach(); }).maxCoeff();
    const double gate_error = (chunk + 8) * model_.unit() * gate_sum;
    const double unit = operand_rounding().value;
    const double tiny = operand_rounding().error;
    const double step = SumModel(model_, SumModel::Unit::kMatrix).step();
    const auto raised = [&](Bounded x) { return x.reach() + tiny; };
    const auto raised_decay = [&](Bounded g) {
      return std::exp(g.value + g.error + gate_error / chunk + 8 * model_.unit() + step);
    };
    const GlaHead raised_head = head_of(head, raised, raised_decay);
    const Steps reach = gla_head(raised_head, wanted_, 1);
    const Steps wide = only_state_ ? gla_head(without_carry(raised_head, chunk_), wanted_, 1)
                                   : Steps::Zero(reach.rows(), reach.cols());
    const auto additions =
        static_cast<double>(q_->shape[3] + v_->shape[3] + (wanted_ == GlaResult::kGate ? q_->shape[1] : 0)) + chunk;
    const auto growth = [&](double operand_unit) {
      return std::exp(kOperandRoundings * operand_unit + additions * step + 2 * gate_error);
    };
    const Steps grown = (reach - wide) * growth(unit) + wide * growth(model_.unit());

    for (Eigen::Index t = 0; t < exact.rows(); ++t) {
      for (Eigen::Index d = 0; d < exact.cols(); ++d) {
        const double error = std::abs(scale_) * (grown(t, d) - magnitude(t, d)) + additions * tiny;
        set_bounded(result, position(result.shape, head, t, d), model_.keep({exact(t, d), error}));
      }
    }
  }

  // On a term's way to the result: two gated operands, the scores or the state, and a stored partial result.
  static constexpr double kOperandRoundings = 4;

  GlaResult wanted_;
  std::size_t first_option_;
  ValuePtr q_;
  ValuePtr k_;
  ValuePtr v_;
  ValuePtr g_;
  ValuePtr gradient_;
  RealModel model_;
  std::int64_t chunk_;
  bool only_state_;
  double scale_ = 1;
};

void add_gla(Library& library) {
  const auto add = [&](const std::string& signature, GlaResult wanted) {
    library.add(signature + ", scale=None, chunk=64, only_state=False)",
                [wanted](const Call& call) { return Object{Gla(call, wanted).evaluate()}; });
  };
  add("gla(q, k, v, g", GlaResult::kOutput);
  add("gla_dq(q, k, v, g, do", GlaResult::kQuery);
  add("gla_dk(q, k, v, g, do", GlaResult::kKey);
  add("gla_dv(q, k, v, g, do", GlaResult::kValue);
  add("gla_dg(q, k, v, g, do", GlaResult::kGate);
}

const OperationSet kGla(add_gla);

}  // namespace
}  // namespace kassay

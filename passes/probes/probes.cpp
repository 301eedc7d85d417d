#include "passes/probes/probes.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/probes/ceilings.h"
#include "passes/probes/limits.h"
#include "passes/probes/splat.h"

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int widestRow = 8;

/// Probes with equal keys can be built at the place of the first, and splats at that of the last.
std::pair<Kernel, std::vector<const Value *>> groupKeyOf(const Op &probe) {
  std::vector<const Value *> key(probe.operands.begin(), probe.operands.end());
  for (const Value *&index :
       llvm::MutableArrayRef(key).take_back(ProbeView(probe).component.size()))
    index = index->constant() ? nullptr : index;
  if (probe.opcode == Opcode::Splat)
    key[ProbeView<>::Scalar] = nullptr;
  return {probe.attributes.kernel, key};
}

class ProbeLowering : public Rewriter {
public:
  ProbeLowering(const Function &function, const Options &options) : options_(options) {
    findGroups(*function.body);
  }

protected:
  void visit(const Op &op) override {
    if (auto leaders = leadersInNest_.find(&op); leaders != leadersInNest_.end())
      buildTablesBefore(op, leaders->second);
    if (op.opcode != Opcode::Probe && op.opcode != Opcode::Splat)
      clone(op);
    else if (auto group = groups_.find(&op); group != groups_.end())
      op.opcode == Opcode::Probe ? lowerGroup(group->second) : lowerSplats(group->second);
  }

private:
  /// How a group of probes finds that it is needless.
  struct Skip {
    std::optional<Limit> limit;
    Value *table = nullptr;

    int sign() const { return limit ? limit->sign : 1; }
  };

  void findGroups(const Block &block) {
    std::map<decltype(groupKeyOf(Op())), const Op *> leaders;
    for (const auto &op : block.ops)
      if (op->opcode == Opcode::Probe)
        groups_[leaders.try_emplace(groupKeyOf(*op), op.get()).first->second].push_back(op.get());
    for (const auto &op : llvm::reverse(block.ops))
      if (op->opcode == Opcode::Splat)
        groups_[leaders.try_emplace(groupKeyOf(*op), op.get()).first->second].push_back(op.get());
    for (const auto &op : block.ops) {
      for (const auto &region : op->regions)
        findGroups(*region);
      bool maySkip = op->opcode == Opcode::Probe && groups_.contains(op.get()) &&
                     options_.lanesFor(op->result()->type.scalar) > 1;
      if (const Op *nest = maySkip ? nestWorthCeilings(*op) : nullptr) {
        leadersInNest_[nest].push_back(op.get());
        skips_[op.get()].limit = findLimit(groups_[op.get()]);
      }
    }
  }

  void buildTablesBefore(const Op &nest, std::vector<const Op *> leaders) {
    auto sourceOf = [&](const Op *leader) {
      return CeilingsOf{lookup(ProbeView(*leader).samples), leader->attributes.kernel,
                        leader->result()->type.scalar, skips_[leader].sign()};
    };
    auto isLimited = [&](const Op *leader) { return skips_[leader].limit.has_value(); };
    while (!leaders.empty()) {
      auto limited = llvm::find_if(leaders, isLimited);
      CeilingsOf source = sourceOf(limited != leaders.end() ? *limited : leaders[0]);
      auto shares = [&](const Op *leader) {
        return isLimited(leader) ? sourceOf(leader) == source
                                 : sourceOf(leader).hasBlanksOf(source);
      };
      Value *probes = real(Scalar::F64, 0);
      bool hasLimit = false;
      for (const Op *leader : llvm::make_filter_range(leaders, shares)) {
        probes = add(probes, countProbes(*this, nest, *leader));
        hasLimit |= isLimited(leader);
      }
      Value *table = buildCeilings(*this, source, probes, hasLimit, options_.lanesFor(source.real));
      for (const Op *leader : llvm::make_filter_range(leaders, shares))
        skips_[leader].table = table;
      llvm::erase_if(leaders, shares);
    }
  }

  /// A constant may be defined after the place where its group is built.
  Value *lookUpEarly(Value *value) {
    return value->constant() ? constant(*value->constant()) : lookup(value);
  }

  Window windowOf(const Op &op) {
    ProbeView probe(op);
    return {*this, lookup(probe.samples), lookup(probe.border), lookup(probe.point),
            op.attributes.kernel};
  }

  void addRequests(ProbeGroup &group, llvm::ArrayRef<const Op *> probes) {
    for (const Op *probe : probes) {
      Request &request = group.requests.emplace_back(Request{probe->attributes.orders});
      for (Value *index : ProbeView(*probe).component)
        request.component.push_back(lookUpEarly(index));
    }
  }

  void lowerGroup(llvm::ArrayRef<const Op *> probes) {
    const Op &first = *probes[0];
    Window window = windowOf(first);
    ProbeGroup group{*this, lookup(ProbeView(first).samples), lookup(ProbeView(first).scalar),
                     window};
    addRequests(group, probes);
    int lanes = options_.lanesFor(group.fill->type.scalar);
    auto sum = [&] {
      return lanes > 1 && hasRows(group) ? probeByRows(group, std::min(lanes, widestRow))
                                         : probeAnywhere(group);
    };
    Skip skip = skips_.lookup(&first);
    Value *limit = skip.limit ? lookUpEarly(skip.limit->value) : nullptr;
    Values results =
        skip.table ? probeUnlessNeedless(group, skip.table, limit, skip.sign(), sum) : sum();
    for (auto [probe, result] : llvm::zip(probes, results))
      bind(probe->result(), result);
  }

  void lowerSplats(llvm::ArrayRef<const Op *> splats) {
    const Op &first = *splats[0];
    Value *zero = real(ProbeView(first).scalar->type.scalar, 0), *isNeeded = boolean(false);
    Values amounts;
    for (const Op *splat : splats) {
      amounts.push_back(lookup(ProbeView(*splat).scalar));
      isNeeded = either(isNeeded, ne(amounts.back(), zero));
    }
    Window window = windowOf(first);
    ProbeGroup group{*this, lookup(ProbeView(first).samples), zero, window};
    addRequests(group, splats);
    bool byRows = options_.lanesFor(zero->type.scalar) > 1 && hasRows(group);
    // A zero adds nothing, even at a point that is NaN.
    ifThen(isNeeded, [&] { (byRows ? splatByRows : splatAnywhere)(group, amounts); });
  }

  const Options &options_;
  /// By the probe or splat at whose place each is built.
  std::map<const Op *, std::vector<const Op *>> groups_;
  std::map<const Op *, std::vector<const Op *>> leadersInNest_;
  llvm::DenseMap<const Op *, Skip> skips_;
};

/// The integers of constant components, and the values of computed ones.
std::vector<int64_t> identityOf(ValueRange component) {
  std::vector<int64_t> identity;
  for (const Value *index : component)
    identity.push_back(index->integer().value_or(reinterpret_cast<intptr_t>(index)));
  return identity;
}

} // namespace

Values forEachRow(Builder &b, int64_t count, ValueRange initial, Builder::Body body) {
  Values last = b.loop(b.boolean(true), join({b.i32(0), initial}), [&](ValueRange carried) {
    Value *next = b.add(carried[0], b.i32(1));
    return join({{b.lt(next, b.i32(count)), next}, body(carried)});
  });
  return Values(ValueRange(last).drop_front());
}

Values probeAnywhere(const ProbeGroup &group) {
  Builder &b = group.builder;
  Window &window = group.window;
  Scalar real = group.fill->type.scalar;
  auto sum = [&] {
    Values starts = window.foldedStarts();
    Values zeros(group.requests.size(), b.real(real, 0));
    return forEachRow(b, window.rowCount(), zeros, [&](ValueRange carried) {
      Window::Row row = window.row(starts, carried[0]);
      std::map<std::vector<int64_t>, Values> loaded;
      Values sums;
      for (auto [request, total] : llvm::zip(group.requests, carried.drop_front())) {
        Values &samples = loaded[identityOf(request.component)];
        for (int tap = static_cast<int>(samples.size()); tap < window.taps; ++tap) {
          auto [index, isInside] = window.redirect(0, starts[0], b.i32(tap));
          Value *sample = b.extract(group.samples, join({row.indices, index, request.component}));
          samples.push_back(
              b.select(b.both(row.isInside, isInside), b.convert(sample, real), group.fill));
        }
        Value *along = nullptr;
        for (auto [weight, sample] : llvm::zip(window.weights(0, request.orders[0]), samples))
          along = along ? b.mulAdd(weight, sample, along) : b.mul(weight, sample);
        sums.push_back(b.mulAdd(window.weightOf(row, request.orders), along, total));
      }
      return sums;
    });
  };
  return b.ifElse(window.hasSamples(), sum,
                  [&] { return Values(group.requests.size(), group.fill); });
}

void lowerProbes(Module &module, const Options &options) {
  for (Function &function : module.functions)
    if (contains(*function.body, Opcode::Probe) || contains(*function.body, Opcode::Splat))
      ProbeLowering(function, options).rewrite(function);
}

} // namespace dslc::passes

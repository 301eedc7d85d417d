// A map as the function of one work item. Each subclass lays the elements on work groups in its own
// way.
#pragma once

#include "ir/rewriter.h"
#include "passes/passes.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::gpu {

/// Every GPU has work groups of this size.
inline constexpr int largestGroup = 256;

/// Its values are the host's.
struct DeviceKernel {
  /// Takes the numbers of its group and of its item there; pointers to the status, to its room for
  /// a fault and to its group's scratch memory; and then a scalar or a pointer for each word.
  ir::Function function;
  ir::KernelShape shape;
  ir::Value *groups = nullptr;
  ir::Values words;                  ///< for a pointer, its offset in its buffer
  ir::Value *scratchBytes = nullptr; ///< of one group
  /// One that fails leaves its place in this list, and then a word for each reported scalar.
  std::vector<const ir::Op *> checks;
  /// For a reduction, a local array with a word for each result and group.
  ir::Value *totals = nullptr;
};

/// The offset of a word, in scalars of this type.
ir::Value *offsetOfWord(ir::Builder &builder, size_t word, ir::Scalar scalar);
ir::Value *offsetOfTotal(ir::Builder &builder, const ir::Value *result, ir::Value *group,
                         ir::Value *groups);

ir::Value *productOf(ir::Builder &builder, ir::ValueRange factors, ir::Scalar scalar);
/// The whole is not empty.
ir::Value *piecesOf(ir::Builder &builder, ir::Value *whole, ir::Value *piece);

class KernelBuilder : public ir::Rewriter {
public:
  /// Whether this way suits the map's sizes, as a value of the host.
  virtual ir::Value *suits() = 0;
  /// For --explain, to follow "on the GPU".
  virtual std::string manner() const = 0;
  /// The map has elements. The host gets the calls that name the kernel's buffers.
  DeviceKernel build();

protected:
  /// `host` is rewriting the map's function.
  KernelBuilder(ir::Rewriter &host, const ir::Op &map) : host_(host), map_(map) {}

  /// Builds the body. It must call `setGroups`, and `rejoin` once if the map has checks.
  virtual void run() = 0;
  /// Whether a group's items have one such array between them.
  virtual bool isOfGroup(const ir::Op & /*local*/) const { return false; }
  virtual bool mayBePrivate(const ir::Op & /*local*/) const { return true; }
  void visit(const ir::Op &op) override;

  void setGroups(ir::Value *groups);
  /// The extents of a map that are known outside the kernel's, as values of the host.
  ir::Values extentsOnHost(ir::ValueRange extents);
  /// The kernel's value for one of the host.
  ir::Value *known(ir::Value *ofHost);
  /// The indices of the element with this number, for extents of the host.
  ir::Values unflatten(ir::Value *number, ir::ValueRange extents);
  bool isPrivate(const ir::Value *local) const { return privates_.contains(local); }
  ir::Value *privateArray(ir::Scalar scalar, int64_t count);
  /// Where an item goes on after a fault. Only arguments and private arrays keep their values.
  void rejoin();

  // groups.cpp
  /// Room in the group's local memory. Offsets count scalars of the type moved.
  ir::Value *reserveShared(ir::Scalar scalar, int64_t count);
  ir::Value *loadShared(ir::Scalar scalar, ir::Value *offset);
  void storeShared(ir::Value *offset, ir::Value *value);
  void barrier();
  /// Calls `body` for each number below the count, which the group's items share out.
  ir::Values spread(ir::Value *count, llvm::function_ref<ir::Values(ir::Value *)> body,
                    ir::Attributes attributes = {});
  /// Each item gives a total that started from the identity, and gets that of all.
  ir::Value *combineInGroup(ir::Combine how, ir::Value *total);
  /// The group's totals of the map, which all its items have.
  void storeTotals(ir::ValueRange totals);

  ir::Values callHelper(const std::string &stem, ir::Scalar scalar, ir::ValueRange arguments,
                        llvm::ArrayRef<ir::Type> results = {});
  void scatter(ir::Value *pointer, ir::Value *offset, ir::Value *amount);

  ir::Rewriter &host_;
  const ir::Op &map_;
  int groupSize_ = largestGroup;
  ir::Value *group_ = nullptr, *item_ = nullptr;
  llvm::DenseSet<const ir::Value *> written_; ///< the bases of the pointers that the map writes to

private:
  /// OpenCL 1.2 has no pointer that may be private or global, so a private array is only indexed.
  /// So are a query's candidates, which are found as they are read.
  struct Place {
    ir::Value *array, *offset;
    const ir::Op *query = nullptr;
  };

  ir::Value *word(ir::Value *ofHost, ir::Type type);
  ir::Value *buffer(ir::Value *ofHost, bool isWritten);
  ir::Value *scratch(ir::Value *bytes, bool isOfGroup);
  ir::Value *moved(ir::Value *pointer, ir::Value *offset, ir::Scalar scalar);
  ir::Value *quotient(ir::Value *number, ir::Value *divisorOfHost);
  void bringIn(ir::Value *value);
  void prepare(const ir::Op &op);
  Place advanced(Place place, ir::Value *offset);
  Place placeOf(ir::Value *pointer, ir::Value *offset);
  void search(const ir::Op &op);
  ir::Value *read(const Place &place, ir::Scalar scalar);
  void write(const ir::Op &op);
  void copy(const ir::Op &op);
  void report(const ir::Op &op);

  // pool.cpp
  void preparePool();
  ir::Value *takeBlock();
  void freeBlock(ir::Value *block);

  DeviceKernel kernel_;
  ir::Values pool_;
  ir::Value *taken_ = nullptr; ///< a private word, with a bit for each block of the pool
  ir::Value *status_ = nullptr, *fault_ = nullptr, *scratch_ = nullptr, *totals_ = nullptr;
  int64_t privateBytes_ = 0;
  std::optional<int64_t> exchange_; ///< where `combineInGroup` works, in bytes of local memory
  llvm::DenseMap<const ir::Value *, ir::Value *> known_;
  llvm::DenseMap<const ir::Value *, std::pair<ir::Value *, ir::Value *>> reciprocals_;
  llvm::DenseSet<const ir::Value *> privates_;
  llvm::DenseMap<const ir::Value *, Place> places_;
};

/// The ways, best first. Each is null if the map has not its form, except the last.
std::unique_ptr<KernelBuilder> asProduct(ir::Rewriter &host, const ir::Op &map);
std::unique_ptr<KernelBuilder> asWindows(ir::Rewriter &host, const ir::Op &map);
std::unique_ptr<KernelBuilder> asTeams(ir::Rewriter &host, const ir::Op &map);
std::unique_ptr<KernelBuilder> asItems(ir::Rewriter &host, const ir::Op &map);

/// The costliest reduction directly in a map that only stores, if its extents are the same for all
/// elements and a group could load its terms ahead of them.
const ir::Op *sumToStage(const ir::Op &map);

} // namespace dslc::passes::gpu

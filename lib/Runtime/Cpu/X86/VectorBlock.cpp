#include "Runtime/Cpu/X86/VectorBlock.h"

#include <algorithm>
#include <limits>
#include <memory_resource>
#include <numeric>

namespace postfuse::cpu {

Vector VectorBlock::append(Step::Kind kind, Inputs inputs, Emit emit) {
  const Vector result{static_cast<int>(addresses.size())};
  addresses.emplace_back();
  steps.push_back({kind, uint8_t(inputs.size()), {}, result, std::move(emit)});
  std::ranges::copy(inputs, steps.back().operands.begin());
  return result;
}

Vector VectorBlock::compute(Inputs inputs, Emit emit) {
  return append(Step::Compute, inputs, std::move(emit));
}

Vector VectorBlock::update(Inputs inputs, Emit emit) {
  return append(Step::Update, inputs, std::move(emit));
}

Vector VectorBlock::multiplyAdd(Vector a, Vector b, Vector c) {
  return append(Step::UpdateAny, {a, b, c},
                [](Assembler &as, const Registers &r) {
                  if (r.result == r.c)
                    return as.vfmadd231ps(r.result, r.a, r.b);
                  as.vfmadd213ps(r.result, r.result == r.b ? r.a : r.b, r.c);
                });
}

void VectorBlock::effect(Inputs inputs, Emit emit) {
  append(Step::Effect, inputs, std::move(emit));
}

Vector VectorBlock::inRegister(int index) {
  addresses.emplace_back();
  return given.emplace_back(index, Vector{int(addresses.size()) - 1}).second;
}

Vector VectorBlock::inMemory(const Xbyak::Address &address) {
  addresses.emplace_back(address);
  return {static_cast<int>(addresses.size()) - 1};
}

Vector VectorBlock::invariant(const Xbyak::Address &address) {
  const auto known = std::ranges::find_if(
      invariants, [&](Vector other) { return addresses[other.id] == address; });
  return known != invariants.end() ? *known
                                   : invariants.emplace_back(inMemory(address));
}

Vector VectorBlock::tabulate(const std::function<int32_t(int)> &valueOf) {
  std::vector<int32_t> lanes(target().lanes());
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] = valueOf(lane);
  return invariant(assembler.constant(std::as_bytes(std::span(lanes))));
}

Vector VectorBlock::load(const Xbyak::RegExp &slot) {
  return inMemory(assembler.ptr[slot]);
}

void VectorBlock::store(const Xbyak::RegExp &slot, Vector value) {
  effect({value}, X86_STEP(vmovaps(as.ptr[slot], r.a)));
}

/// Walks the steps once, keeping track of which vector each register holds.
class VectorBlock::Allocator {
public:
  explicit Allocator(VectorBlock &block)
      : block(block), assembler(block.assembler),
        uses(block.addresses.size(), &arena),
        held(block.target().vectorRegisters - block.reserved, none) {
    // Going backward, a step's uses are all known when it is reached.
    for (int position = block.steps.size() - 1; position >= 0; --position) {
      const Step &step = block.steps[position];
      if (step.kind != Step::Effect && uses[step.result.id].empty())
        continue;
      needed.push_back(position);
      for (const Vector input : step.inputs())
        uses[input.id].push_back(position);
    }
    for (const auto &[index, vector] : block.given)
      if (!uses[vector.id].empty())
        held[index] = vector.id;
  }

  /// Loads the invariants that have the most uses into the last registers,
  /// which then serve nothing else.
  void pinInvariants() {
    // Those that stay in memory need a register on their way.
    constexpr int inTransit = 2;
    std::vector<Vector> used = block.invariants;
    std::erase_if(used, [&](Vector vector) { return uses[vector.id].empty(); });
    std::ranges::stable_sort(used, std::greater(), [&](Vector vector) {
      return uses[vector.id].size();
    });
    const int spare = std::ssize(held) - countMostLive();
    if (std::ssize(used) > spare)
      used.resize(std::max(spare - inTransit, 0));
    for (const Vector vector : used) {
      held.pop_back();
      pinned.emplace(vector.id, held.size());
      assembler.vmovaps(assembler.vector(held.size()),
                        *block.addresses[vector.id]);
    }
  }

  void run() {
    for (; !needed.empty(); needed.pop_back())
      assemble(block.steps[needed.back()]);
  }

private:
  static constexpr int none = -1;

  /// The registers that the steps need for all but the invariants.
  int countMostLive() const {
    std::vector<int> changes(block.steps.size() + 1);
    const auto hold = [&](int from, int id) {
      ++changes[from];
      --changes[uses[id].front() + 1];
    };
    for (const int position : needed)
      if (const Step &step = block.steps[position]; step.kind != Step::Effect)
        hold(position, step.result.id);
    for (int id = 0; id < std::ssize(uses); ++id)
      if (block.addresses[id] && !uses[id].empty() &&
          std::ranges::count(block.invariants, Vector{id}) == 0)
        hold(uses[id].back(), id);
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return std::ranges::max(changes);
  }

  void assemble(const Step &step) {
    // The inputs have the nearest use of all, so none of them is evicted.
    std::array<VectorRegister, 3> inputs;
    for (size_t i = 0; i < step.inputs().size(); ++i)
      inputs[i] = assembler.vector(bringIn(step.inputs()[i].id));

    int result = 0;
    if (step.kind == Step::Update || step.kind == Step::UpdateAny)
      result = takeInput(step);
    for (const Vector input : step.inputs())
      finishUse(input.id);
    if (step.kind == Step::Compute)
      result = takeRegister();
    if (step.kind != Step::Effect)
      held[result] = step.result.id;
    step.emit(assembler,
              {assembler.vector(result), inputs[0], inputs[1], inputs[2]});
  }

  /// The register of an input that `step` may change, or a copy of the first.
  int takeInput(const Step &step) {
    const size_t candidates =
        step.kind == Step::UpdateAny ? step.inputs().size() : 1;
    for (const auto [id] : step.inputs().first(candidates))
      if (uses[id].front() == uses[id].back() && !pinned.contains(id))
        return registerOf(id);
    const int source = registerOf(step.inputs()[0].id), copy = takeRegister();
    assembler.vmovaps(assembler.vector(copy), assembler.vector(source));
    return copy;
  }

  int registerOf(int id) const {
    if (const auto found = pinned.find(id); found != pinned.end())
      return found->second;
    const auto found = std::ranges::find(held, id);
    return found == held.end() ? none : found - held.begin();
  }

  int bringIn(int id) {
    int index = registerOf(id);
    if (index == none) {
      index = takeRegister();
      held[index] = id;
      assembler.vmovaps(assembler.vector(index), *block.addresses[id]);
    }
    return index;
  }

  void finishUse(int id) {
    uses[id].pop_back();
    if (!uses[id].empty() || pinned.contains(id))
      return;
    held[registerOf(id)] = none;
    if (auto spill = spills.extract(id))
      freeSlots.push_back(spill.mapped());
  }

  int takeRegister() {
    const auto victim = std::ranges::max_element(held, {}, [&](int id) {
      return id == none ? std::numeric_limits<int>::max() : uses[id].back();
    });
    const int index = victim - held.begin();
    if (*victim != none && !block.addresses[*victim])
      spill(*victim, index);
    *victim = none;
    return index;
  }

  void spill(int id, int index) {
    if (freeSlots.empty())
      freeSlots.push_back(block.allocateSlot());
    spills.emplace(id, freeSlots.back());
    block.addresses[id] = assembler.ptr[freeSlots.back()];
    freeSlots.pop_back();
    assembler.vmovaps(*block.addresses[id], assembler.vector(index));
  }

  VectorBlock &block;
  Assembler &assembler;
  std::pmr::monotonic_buffer_resource arena;
  /// For each vector, the steps still to use it, the nearest last.
  std::pmr::vector<std::pmr::vector<int>> uses;
  /// The steps that are still to be assembled, the nearest last.
  std::vector<int> needed;
  std::vector<int> held;
  /// The register of each invariant that has one for good.
  std::unordered_map<int, int> pinned;
  std::unordered_map<int, Xbyak::RegExp> spills;
  std::vector<Xbyak::RegExp> freeSlots;
};

void VectorBlock::assemble() { Allocator(*this).run(); }

void VectorBlock::assembleLoop(Xbyak::Label &turn) {
  Allocator allocator(*this);
  allocator.pinInvariants();
  assembler.L(turn);
  allocator.run();
}

} // namespace postfuse::cpu

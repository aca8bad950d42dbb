#include "Runtime/Cpu/X86/VectorBlock.h"

#include <algorithm>
#include <limits>

namespace postfuse::cpu {

Vector VectorBlock::append(Step::Kind kind, Inputs inputs, Emit emit) {
  const Vector result{static_cast<int>(addresses.size())};
  addresses.emplace_back();
  steps.push_back({kind, inputs, result, std::move(emit)});
  return result;
}

Vector VectorBlock::compute(Inputs inputs, Emit emit) {
  return append(Step::Compute, inputs, std::move(emit));
}

Vector VectorBlock::update(Inputs inputs, Emit emit) {
  return append(Step::Update, inputs, std::move(emit));
}

void VectorBlock::effect(Inputs inputs, Emit emit) {
  append(Step::Effect, inputs, std::move(emit));
}

Vector VectorBlock::inMemory(const Xbyak::Address &address) {
  addresses.emplace_back(address);
  return {static_cast<int>(addresses.size()) - 1};
}

Vector VectorBlock::tabulate(const std::function<int32_t(int)> &valueOf) {
  std::vector<int32_t> lanes(target().lanes());
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] = valueOf(lane);
  return inMemory(assembler.constant(std::as_bytes(std::span(lanes))));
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
      : block(block), assembler(block.assembler), uses(block.addresses.size()),
        held(block.target().vectorRegisters - block.reserved, none) {}

  void run() {
    // Going backward, a step's uses are all known when it is reached.
    std::vector<int> needed;
    for (int position = block.steps.size() - 1; position >= 0; --position) {
      const Step &step = block.steps[position];
      if (step.kind != Step::Effect && uses[step.result.id].empty())
        continue;
      needed.push_back(position);
      for (const Vector input : step.inputs)
        uses[input.id].push_back(position);
    }
    for (; !needed.empty(); needed.pop_back())
      assemble(block.steps[needed.back()]);
  }

private:
  static constexpr int none = -1;

  void assemble(const Step &step) {
    // The inputs have the nearest use of all, so none of them is evicted.
    std::array<VectorRegister, 3> inputs;
    for (size_t i = 0; i < step.inputs.size(); ++i)
      inputs[i] = assembler.vector(bringIn(step.inputs[i].id));

    int result = 0;
    if (step.kind == Step::Update)
      result = copyUnlessLastUse(step, inputs[0].getIdx());
    for (const Vector input : step.inputs)
      finishUse(input.id);
    if (step.kind == Step::Compute)
      result = takeRegister();
    if (step.kind != Step::Effect)
      held[result] = step.result.id;
    step.emit(assembler,
              {assembler.vector(result), inputs[0], inputs[1], inputs[2]});
  }

  int copyUnlessLastUse(const Step &step, int source) {
    const std::vector<int> &remaining = uses[step.inputs[0].id];
    if (remaining.front() == remaining.back())
      return source;
    const int copy = takeRegister();
    assembler.vmovaps(assembler.vector(copy), assembler.vector(source));
    return copy;
  }

  int registerOf(int id) const {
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
    if (!uses[id].empty())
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
  /// For each vector, the steps still to use it, the nearest last.
  std::vector<std::vector<int>> uses;
  std::vector<int> held;
  std::unordered_map<int, Xbyak::RegExp> spills;
  std::vector<Xbyak::RegExp> freeSlots;
};

void VectorBlock::assemble() { Allocator(*this).run(); }

} // namespace postfuse::cpu

#include "Runtime/Api/Handles.h"

#include "Runtime/Execution/Tensors.h"

#include <algorithm>

using namespace postfuse;
using namespace postfuse::runtime;

/// Stands for a number that is only known at the call.
static constexpr int64_t unknown = -1;

static Extents knownExtents(const Buffer &buffer) {
  Extents extents;
  for (const Size &extent : buffer.shape)
    extents.push_back(extent.isConstant() ? extent.constant() : unknown);
  return extents;
}

static int64_t knownBytes(const Buffer &buffer) {
  bool isStatic = buffer.footprint.isConstant() &&
                  std::ranges::all_of(buffer.shape, &Size::isConstant);
  return isStatic ? bytesOf(buffer, {}) : unknown;
}

PostfuseModule::PostfuseModule(Module contents)
    : module(std::make_shared<Module>(std::move(contents))) {
  arguments = describe(module->plan.arguments, module->argumentNames);
  results = describe(module->plan.results, module->resultNames);
  for (const Remark &remark : module->remarks)
    remarks.push_back({.isMade = remark.made,
                       .name = remark.name.c_str(),
                       .location = remark.location.c_str(),
                       .reason = remark.reason.c_str()});
}

std::vector<PostfuseTensorInfo>
PostfuseModule::describe(std::span<const unsigned> buffers,
                         std::span<const std::string> names) {
  std::vector<PostfuseTensorInfo> infos;
  for (size_t index = 0; index < buffers.size(); ++index) {
    const Buffer &buffer = module->plan.buffers[buffers[index]];
    const Extents &shape = axes.emplace_back(knownExtents(buffer));
    const Extents &strides = axes.emplace_back(stridesOf(buffer.layout, shape));
    infos.push_back(
        {.dtype = dataTypeOf(buffer.type),
         .rank = static_cast<int32_t>(shape.size()),
         .shape = shape.data(),
         .layout = layouts.emplace_back(nameOf(buffer.layout)).c_str(),
         .isConstant = buffer.constant,
         .isSignless = buffer.signless,
         .strides = strides.empty() ? nullptr : strides.data(),
         .bytes = knownBytes(buffer),
         .name = index < names.size() ? names[index].c_str() : ""});
  }
  return infos;
}

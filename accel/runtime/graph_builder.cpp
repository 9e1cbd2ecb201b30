#include "runtime/graph_builder.hpp"

namespace accel {
namespace {

cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to,
                     [[maybe_unused]] bool overlaps) {
#if CUDART_VERSION < 12030
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#else
  cudaGraphEdgeData edge{};
  if (overlaps) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
#if CUDART_VERSION < 13000
  return cudaGraphAddDependencies_v2(graph, &from, &to, &edge, 1);
#else
  return cudaGraphAddDependencies(graph, &from, &to, &edge, 1);
#endif
#endif
}

}  // namespace

GraphBuilder::GraphBuilder() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "start a graph");
  graph_.reset(graph);
}

cudaGraphNode_t GraphBuilder::add(const Launch& launch, std::span<const cudaGraphNode_t> after) {
  cudaGraphNode_t node = launch.add_to(graph_.get());
  for (cudaGraphNode_t earlier : after) {
    check(add_edge(graph_.get(), earlier, node, launch.overlaps() && after.size() == 1),
          "build a graph");
  }
  return node;
}

RunnableGraph GraphBuilder::finish() const {
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph_.get(), 0), "build a graph");
  return RunnableGraph(runnable);
}

}  // namespace accel

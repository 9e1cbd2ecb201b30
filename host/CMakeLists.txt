# Everything behind the public headers. libcholfact_mpi and the tests link it too, since libcholfact
# hides it.
add_library(cholfact_internals STATIC
  files/boeing.cpp
  files/cards.cpp
  files/encoding.cpp
  files/entries.cpp
  files/fields.cpp
  files/fortran_format.cpp
  files/input_file.cpp
  files/line_reader.cpp
  files/matrix_market.cpp
  files/output_file.cpp
  files/spelling.cpp
  files/stored_matrix.cpp
  files/stored_vectors.cpp
  files/table.cpp
  files/table_layout.cpp
  files/tar.cpp
  files/text_source.cpp
  input/compressed.cpp
  input/mirrors.cpp
  input/triangle.cpp
  numeric/blas.cpp
  numeric/dense.cpp
  numeric/front.cpp
  numeric/front_clocks.cpp
  numeric/kernels.cpp
  numeric/multifrontal.cpp
  numeric/offloaded_front.cpp
  numeric/profile.cpp
  numeric/rates.cpp
  numeric/resident_factor.cpp
  numeric/streamed_parts.cpp
  numeric/tree_factor.cpp
  ordering/amd.cpp
  ordering/choice.cpp
  ordering/compression.cpp
  ordering/dissection/band.cpp
  ordering/dissection/coarsening.cpp
  ordering/dissection/dissection.cpp
  ordering/dissection/level_sets.cpp
  ordering/dissection/matching.cpp
  ordering/dissection/minimum_degree.cpp
  ordering/dissection/parts.cpp
  ordering/dissection/refinement.cpp
  ordering/dissection/separator_finder.cpp
  ordering/dissection/vertex_cut.cpp
  ordering/graph.cpp
  ordering/metis.cpp
  pattern_analysis.cpp
  plan/block_tasks.cpp
  plan/cpu_plan.cpp
  plan/resident_plan.cpp
  plan/solve_plan.cpp
  plan/streamed_plan.cpp
  plan/tree_split.cpp
  seam/accelerator.cpp
  seam/accelerator_calls.cpp
  seam/gpu_memory.cpp
  solve/accuracy.cpp
  solve/elimination_order.cpp
  solve/exported_factor.cpp
  solve/front_sweep.cpp
  solve/substitution.cpp
  support/array.cpp
  support/buffer.cpp
  support/cgroups.cpp
  support/checks.cpp
  support/memory.cpp
  support/pattern_print.cpp
  support/thread_pool.cpp
  support/workers.cpp
  symbolic/amalgamation.cpp
  symbolic/assembly_tree.cpp
  symbolic/elimination.cpp
  symbolic/forest.cpp
  symbolic/stretches.cpp
  symbolic/subtrees.cpp
  symbolic/supernodes.cpp)
target_include_directories(cholfact_internals PUBLIC .)
target_link_libraries(cholfact_internals
  PUBLIC cholfact_headers LAPACK::LAPACK Threads::Threads ZLIB::ZLIB
  PRIVATE dependency::amd dependency::metis)

# The kernels are built for each instruction set, and numeric/kernels.cpp chooses at run time.
function(add_kernel_variant name)
  add_library(kernels_${name} OBJECT numeric/simd/variant.cpp)
  target_include_directories(kernels_${name} PRIVATE .)
  target_link_libraries(kernels_${name} PRIVATE cholfact_headers)
  target_compile_definitions(kernels_${name}
    PRIVATE CHOLFACT_VARIANT=${name} CHOLFACT_KERNELS=${name}_kernels)
  target_compile_options(kernels_${name} PRIVATE -O2 -ffp-contract=fast -fno-math-errno ${ARGN})
  target_sources(cholfact_internals PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

add_kernel_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_kernel_variant(avx2 -mavx2 -mfma)
  add_kernel_variant(avx512 -mavx512f -mfma)
  set_source_files_properties(numeric/kernels.cpp PROPERTIES COMPILE_DEFINITIONS CHOLFACT_X86_KERNELS)
endif()

cholfact_add_solver_library(cholfact cholfact
  c/api.cpp files/read.cpp files/write.cpp matrix.cpp solver.cpp)
target_link_libraries(cholfact PRIVATE cholfact_internals)

add_library(cholfact_petsc MODULE factor.cpp options.cpp plugin.cpp)
target_link_libraries(cholfact_petsc PRIVATE cholfact_mpi PkgConfig::PETSC $<TARGET_NAME_IF_EXISTS:accel>)
set_target_properties(cholfact_petsc PROPERTIES CXX_VISIBILITY_PRESET hidden)

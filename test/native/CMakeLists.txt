cmake_minimum_required(VERSION 3.19)
project(vklab-native-tests LANGUAGES CXX)

add_subdirectory(../../native native)

find_package(Vulkan REQUIRED)
find_package(Threads REQUIRED)
add_executable(exerciser exerciser/main.cpp exerciser/device.cpp exerciser/worker.cpp)
target_compile_features(exerciser PRIVATE cxx_std_17)
target_link_libraries(exerciser PRIVATE Vulkan::Vulkan Threads::Threads)
set_target_properties(exerciser PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY bin)

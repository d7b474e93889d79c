cmake_minimum_required(VERSION 3.19)
project(vklab-wine-tests LANGUAGES CXX)

add_subdirectory(../../../native native)

add_executable(faulty faulty.cpp ../../../native/layer/platform/windows.cpp)
target_compile_features(faulty PRIVATE cxx_std_17)
target_include_directories(faulty PRIVATE ../../../native)

add_executable(layer-host layer-host.cpp)
target_include_directories(layer-host PRIVATE ${Vulkan_INCLUDE_DIR})

find_package(Vulkan REQUIRED)
add_executable(probe-with-stand-in-token stand-in-token.cpp $<TARGET_OBJECTS:vklab-probe>)
target_link_libraries(probe-with-stand-in-token PRIVATE Vulkan::Vulkan)
target_link_options(probe-with-stand-in-token PRIVATE -static)

// Prints the Vulkan loader and every device that it lists, as JSON. With no driver the list of
// devices is empty. With `--check ID` it checks that device instead, and prints one line.

#include "probe/check.h"
#include "probe/identity.h"
#include "probe/windows/integrity.h"
#include "probe/windows/keeper.h"
#include "json/json.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

static const Queries loaderQueries{vkGetPhysicalDeviceProperties, vkGetPhysicalDeviceProperties2,
                                   vkGetPhysicalDeviceFeatures, vkGetPhysicalDeviceFeatures2,
                                   vkEnumerateDeviceExtensionProperties};

static std::string versionText(uint32_t version) {
    return std::to_string(VK_API_VERSION_MAJOR(version)) + "." +
           std::to_string(VK_API_VERSION_MINOR(version)) + "." +
           std::to_string(VK_API_VERSION_PATCH(version));
}

static const char* typeName(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return "discrete";
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return "integrated";
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
        return "virtual";
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return "cpu";
    default:
        return "other";
    }
}

// Asks for what ggml asks for, so that both get the same list in the same order.
static VkInstance createInstance(uint32_t version) {
    VkApplicationInfo application{};
    application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
    application.pApplicationName = "vklab-probe";
    application.apiVersion = version;

    VkInstanceCreateInfo info{};
    info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    info.pApplicationInfo = &application;
#ifdef __APPLE__
    const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
#endif

    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result = vkCreateInstance(&info, nullptr, &instance);
    if (result == VK_SUCCESS) return instance;
    std::fprintf(stderr, "vkCreateInstance failed with VkResult %d\n", result);
    return VK_NULL_HANDLE;
}

static void writeLoader(Json& json, uint32_t version) {
    json.beginObject("loader");
    json.text("version", versionText(version));
    json.beginArray("layers");
    for (const auto& layer : enumerate<VkLayerProperties>(vkEnumerateInstanceLayerProperties)) {
        json.text(nullptr, layer.layerName);
    }
    json.end();
    json.end();
}

static void writeDriver(Json& json, const Gpu& gpu) {
    const auto driver = driverOf(gpu);
    json.beginObject("driver");
    json.text("name", driver.driverName);
    json.text("info", driver.driverInfo);
    json.number("version", gpu.properties.driverVersion);
    json.end();
}

static void writeLimits(Json& json, const Gpu& gpu) {
    json.beginObject("limits");
    for (const Field& field : fields()) {
        if (field.rule == Rule::flag || field.name == "subgroupSize") continue;
        const Values values = gpu.read(field);
        if (values.size() > 1) json.numbers(field.name.c_str(), values);
        // A limit that the device doesn't report is left out, since zero would read as a real one.
        if (values.size() == 1 && values[0] != 0) json.number(field.name.c_str(), values[0]);
    }
    json.end();
}

static void writeFeatures(Json& json, const Gpu& gpu) {
    json.beginObject("features");
    for (const Field& field : fields()) {
        if (field.rule == Rule::flag) json.flag(field.name.c_str(), gpu.read(field)[0] != 0);
    }
    json.end();
}

static void writeHeaps(Json& json, const Gpu& gpu) {
    VkPhysicalDeviceMemoryProperties memory{};
    vkGetPhysicalDeviceMemoryProperties(gpu.handle, &memory);
    json.beginArray("heaps");
    for (uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
        const VkMemoryHeap& heap = memory.memoryHeaps[index];
        json.beginObject();
        json.number("bytes", heap.size);
        json.flag("deviceLocal", heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT);
        json.end();
    }
    json.end();
}

static void writeDevice(Json& json, const Gpu& gpu, size_t index, const std::string& id) {
    json.beginObject();
    json.number("index", index);
    json.text("id", id);
    const std::string pci = pciAddress(gpu);
    if (!pci.empty()) json.text("pci", pci);
    json.text("name", gpu.properties.deviceName);
    json.text("type", typeName(gpu.properties.deviceType));
    json.number("vendorId", gpu.properties.vendorID);
    json.number("deviceId", gpu.properties.deviceID);
    json.text("apiVersion", versionText(gpu.properties.apiVersion));
    writeDriver(json, gpu);
    json.number("subgroupSize", gpu.read(*findField("subgroupSize"))[0]);
    writeLimits(json, gpu);
    writeFeatures(json, gpu);
    json.beginArray("extensions");
    for (const auto& extension : gpu.extensions) json.text(nullptr, extension.extensionName);
    json.end();
    writeHeaps(json, gpu);
    json.end();
}

[[noreturn]] static void endWith(const CheckResult& result) {
    const char* const outcomes[] = {"passed", "failed", "busy"};
    std::printf("vklab-check %s: %s\n", outcomes[static_cast<size_t>(result.outcome)],
                result.detail.c_str());
    std::fflush(stdout);
    // A driver's handlers at exit may wait for a GPU that hangs.
    std::_Exit(0);
}

int main(int argc, char** argv) {
#ifdef _WIN32
    if (!dropElevation()) return 127;
    if (argc > 2 && std::string(argv[1]) == "--keep") return keepProgram();
#endif
    uint32_t version = VK_API_VERSION_1_0;
    vkEnumerateInstanceVersion(&version);

    const VkInstance instance = createInstance(version);
    std::vector<Gpu> gpus;
    if (instance != VK_NULL_HANDLE) {
        for (const auto device :
             enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance)) {
            gpus.emplace_back(device, version, loaderQueries);
        }
    }
    const auto ids = identify(gpus);
    if (argc == 3 && std::string(argv[1]) == "--check") {
        const auto id = std::find(ids.begin(), ids.end(), argv[2]);
        if (id == ids.end()) endWith({CheckResult::Outcome::failed, "Vulkan does not list it."});
        endWith(checkGpu(gpus[static_cast<size_t>(id - ids.begin())]));
    }

    Json json(Json::Layout::indented);
    json.beginObject();
    writeLoader(json, version);
    json.beginArray("devices");
    for (size_t index = 0; index < gpus.size(); ++index) {
        writeDevice(json, gpus[index], index, ids[index]);
    }
    json.end();
    json.end();

    std::puts(json.result().c_str());
    std::fflush(stdout);
    if (instance != VK_NULL_HANDLE) vkDestroyInstance(instance, nullptr);
}
